#pragma once

#include "ir/region.h"

namespace lw::triton {

/// The first value of the innermost counter in a tile.
inline const std::string kTileStart = "lw_start";

/// A nest's body as it is in the bulk of a problem: the masks of its loads and stores hold, and no
/// `%` or `//` in a subscript wraps round.
struct WholeTile {
  Block body;
  std::vector<Expr> conditions;  ///< Over kTileStart. Where all hold, `body` is exact.
};

WholeTile wholeTileOf(const Block& body, const std::string& counter, int64_t length);

/// The same for a whole row: only the conditions that do not name the counter are taken to hold.
WholeTile wholeRowOf(const Block& body, const std::string& counter);

}  // namespace lw::triton
