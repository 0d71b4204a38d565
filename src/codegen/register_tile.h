#pragma once

#include "codegen/block.h"
#include "codegen/plain_loops.h"

namespace lw {

/// Writes a block: straight-line vector code where its tile is whole, and plain loops elsewhere.
void writeBlock(const TileBlock& block, const Constraints& context, const Program& program,
                const Target& target, const PlainLoops& plain);

}  // namespace lw
