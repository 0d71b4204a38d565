#pragma once

#include "ir/region.h"

// What `verify` and the tuner must know of a region to compare two runs of it.

namespace lw {

/// The epsilon of the least precise floating-point type that the region computes in.
double epsilonOf(const Region& region);

/// Only one element in so many is the array's own. Between them may lie members of other types.
int64_t pitchOf(const Region& region, const Array& array);

}  // namespace lw
