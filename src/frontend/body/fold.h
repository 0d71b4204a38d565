#pragma once

#include "ir/region.h"

namespace lw {

/// Moves statements from the end of `block` into `result`, which is evaluated after it, while they
/// only compute variables that the block declares. Nothing else may use those afterwards.
///
/// So `t = a + b; if (t < m) r = t; else r = m;` with the result `r` leaves no statement, and
/// `a + b < m ? a + b : m`. Work that is costly to repeat stays in the block.
void foldInto(Block& block, Expr& result);

}  // namespace lw
