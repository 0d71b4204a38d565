#pragma once

#include <string>

#include "ir/region.h"
#include "support/target.h"

namespace lw {

/// C with a kernel's signature that runs the region's loops as they were written, on threads
/// where they fork.
std::string printAsWritten(const Region& region, const std::string& name,
                           FpMode fp = FpMode::Reorder);

}  // namespace lw
