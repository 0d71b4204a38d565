#pragma once

#include <optional>
#include <vector>

#include "codegen/accumulators.h"

namespace lw {

/// For each of a block's actions, what TileBlock::conditionsOf() gives.
using Conditions = std::vector<std::optional<Constraints>>;

/// Writes out each copy of each action, in a scope that has just been opened. Without
/// `accumulators`, targets are updated where they lie. If `rolled`, the copies that need no
/// registers of their own are left as loops, which are quicker to compile.
void writeTileBody(Tile& tile, const Conditions& conditions, const Accumulators* accumulators,
                   bool rolled);

}  // namespace lw
