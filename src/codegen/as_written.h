#pragma once

#include <string>

#include "ir/region.h"

namespace lw {

/// C with a kernel's signature that runs the region's loops as they were written.
std::string printAsWritten(const Region& region, const std::string& name);

}  // namespace lw
