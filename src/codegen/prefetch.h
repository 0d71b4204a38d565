#pragma once

#include "codegen/code.h"
#include "codegen/program.h"

namespace lw {

/// Before a loop over a sparse row, asks for the rows that are likely to follow it. The ends of
/// short rows are mispredicted, which keeps a core from running ahead to them by itself.
void prefetchRowsAfter(Code& code, const Item& loop, const ScalarText& text);

}  // namespace lw
