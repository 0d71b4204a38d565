#pragma once

#include "codegen/code.h"
#include "codegen/tile.h"

namespace lw {

/// Before a loop over a sparse row, asks for the rows that are likely to follow it. The ends of
/// short rows are mispredicted, which keeps a core from running ahead to them by itself.
void prefetchRowsAfter(Code& code, const Item& loop, const ScalarText& text);

/// In a whole tile of a streaming loop, asks for what lies ahead of each array's leading load.
void prefetchStreams(const Tile& tile);

}  // namespace lw
