#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "frontend/marked_source.h"

namespace lw {

/// Text to put around a region. It holds no line break.
struct Splice {
  size_t region = 0;
  std::string before, after;
};

/// The source without its markers, with `prefix` before it and the splices, which are in source
/// order and do not nest, in place. Every line keeps its number and the name of its file.
///
/// `includePrefix` leads from the folder where the result will lie to that of the source; it goes
/// before the name of each header that lies beside the source.
std::string rewriteSource(const MarkedSource& source, const std::string& prefix,
                          const std::vector<Splice>& splices, const std::string& includePrefix);

std::string applyReplacements(std::string_view text, const std::vector<Replacement>& replacements);

}  // namespace lw
