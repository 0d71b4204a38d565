#pragma once

#include <string>

#include "frontend/marked_source.h"
#include "frontend/token_log.h"

// A region is lowered as sequential C. The checks here throw Refusal where a pragma that is not
// ours gives the code another meaning. `openmp` says whether the compiler obeys OpenMP's pragmas.

namespace lw {

bool isOpenMp(const LoggedToken& pragma);

/// Whether the pragma must stand directly on a loop.
bool bindsToLoop(const LoggedToken& pragma);

/// Whether the pragma may read a variable of that name.
bool mayRead(const LoggedToken& pragma, const std::string& name);

/// For a pragma anywhere before a region.
void checkEarlierPragma(const LoggedToken& pragma, const BoundRegion& bound, bool openmp);

/// For a pragma on a statement around a region, with `loops` loops from it down to the region.
void checkEnclosingPragma(const LoggedToken& pragma, int loops, bool openmp);

/// For an OpenMP directive around a region that reaches a variable through a call. The call site
/// must name the variable, and inside the construct that may be an error, or mean a copy.
void checkIsSharedBy(const LoggedToken& pragma, const std::string& variable, bool isLocal);

/// For a pragma in a region that is not part of an OpenMpLoop.
void checkInnerPragma(const LoggedToken& pragma, bool openmp);

}  // namespace lw
