#pragma once

#include "ir/region.h"

namespace lw {

/// The epsilon of the least precise floating-point type that the region computes in.
double epsilonOf(const Region& region);

}  // namespace lw
