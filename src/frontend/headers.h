#pragma once

#include "frontend/marked_source.h"
#include "frontend/token_log.h"

// A header is rewritten by pointing the #includes that lead to it at a copy. So it can be rewritten
// only if every file that includes it can.

namespace lw {

/// Which of the source's headers holds the offset, if any does.
std::optional<size_t> headerAt(const MarkedSource& source, size_t offset);

/// Clang calls a header beside "app.c" "./name.h", where gcc has no dot.
void nameHeadersAsGcc(MarkedSource& source);

/// Sets each token's `isEditable`, and lists the source's `headerMarkers`. Without `headers`, only
/// the source's own text is editable.
void markEditable(TokenLog& log, bool headers, MarkedSource& source);

}  // namespace lw
