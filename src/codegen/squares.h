#pragma once

#include <vector>

#include "codegen/tile.h"

// Where each lane walks a row of its own, a tile often touches as many neighbours in each row as
// there are lanes. Such a square is moved as whole rows, and transposed in registers. Short rows
// that follow each other, as complex numbers and pixels do, are woven together and stored as one
// run.

namespace lw {

struct Square {
  Expr corner;                ///< The first element of each lane's row.
  std::vector<Expr> columns;  ///< The registers that stand for it and its neighbours.
  bool isWritten = false;
  bool isWoven = false;  ///< Whether the rows are short, and make one run.
};

/// Finds the squares whose every element the updates touch, and puts registers in their place.
std::vector<Square> holdSquares(const Tile& tile, std::vector<Update>& updates);

/// These go before the updates, and after them.
void loadSquare(Tile& tile, const Square& square);
void storeSquare(Tile& tile, const Square& square);

}  // namespace lw
