#pragma once

#include "ir/region.h"

namespace lw {

/// Turns `if (c) { ...; fail } else rest` into `if (c) fail; rest`, either way round, so that the
/// rest is under no condition.
void separateChecks(Block& block);

}  // namespace lw
