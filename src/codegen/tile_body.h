#pragma once

#include <optional>
#include <vector>

#include "codegen/accumulators.h"

namespace lw {

/// For each of a block's actions, what TileBlock::conditionsOf() gives.
using Conditions = std::vector<std::optional<Constraints>>;

/// Writes out each copy of each action, in a scope that has just been opened. Without
/// `accumulators`, targets are updated where they lie.
void writeTileBody(Tile& tile, const Conditions& conditions, const Accumulators* accumulators);

}  // namespace lw
