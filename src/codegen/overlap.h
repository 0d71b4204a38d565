#pragma once

#include <optional>

#include "codegen/block.h"

namespace lw {

/// A partial tile can be moved along its row until it is whole, if computing a point a second time
/// changes nothing. Returns the domain's bounds on the vector point then. They name neither the
/// carrier nor another point, so the caller must also keep the tile within the carrier's range.
std::optional<Constraints> boundsForOverlapping(const TileBlock& block, const Program& program);

}  // namespace lw
