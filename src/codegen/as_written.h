#pragma once

#include <string>

#include "ir/region.h"
#include "support/target.h"

namespace lw {

/// C with a kernel's signature that runs the region's loops as they were written, on threads
/// where they fork. A reduction into an array forks only if `hasSpans`: two more slots for each
/// array then follow the region's own, with the first element that the call reaches and their
/// count.
std::string printAsWritten(const Region& region, const std::string& name,
                           FpMode fp = FpMode::Reorder, bool hasSpans = false);

}  // namespace lw
