#include "codegen/squares.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "analysis/subscripts.h"
#include "codegen/census.h"

namespace lw {
namespace {

bool liesAcrossLanes(const Tile& tile, const Expr& base) {
  return varies(base) && !tile.vector.isContiguous(base) &&
         tile.vector.isContiguous(movedBy(inLane(base, 0), Affine::of(kLane)));
}

/// The first columns of the family's squares. One that is written must be so everywhere.
std::vector<int64_t> cornersOf(const Family& family, int64_t lanes) {
  const std::set<int64_t>& columns = family.written.empty() ? family.certain : family.overwritten;
  std::vector<int64_t> corners;
  int64_t run = 0;
  for (const int64_t column : columns) {
    run = columns.contains(column - 1) ? run + 1 : 1;
    if (run % lanes == 0) corners.push_back(column - lanes + 1);
  }
  return corners;
}

/// The first column of each run, if the family is made of whole runs and writes all of them.
std::vector<int64_t> runsOf(const Tile& tile, const Family& family) {
  const int64_t length = rateOf(family.base);
  const Expr withUnitRate = movedBy(family.base, Affine::of(kLane) * (1 - length));
  if (length < 2 || length > kLongestShuffledStride || family.all != family.overwritten ||
      !tile.vector.isContiguous(withUnitRate))
    return {};
  std::vector<int64_t> corners;
  for (const int64_t column : family.all)
    if (corners.empty() || column >= corners.back() + length * tile.vector.lanes())
      corners.push_back(column);
  std::set<int64_t> whole;
  for (const int64_t corner : corners)
    for (int64_t column = 0; column < length; ++column) whole.insert(corner + column);
  return whole == family.all ? corners : std::vector<int64_t>();
}

/// The vectors in which the square lies in memory.
std::vector<Expr> rowsOf(const Square& square, int64_t lanes) {
  std::vector<Expr> rows;
  for (int64_t row = 0; row < std::ssize(square.columns); ++row) {
    const Expr first = square.isWoven ? movedBy(inLane(square.corner, 0), row * lanes)
                                      : inLane(square.corner, row);
    rows.push_back(movedBy(first, Affine::of(kLane)));
  }
  return rows;
}

/// Gives the square `count` registers, and puts them in the place of its columns.
void hold(Square& square, int64_t count, size_t number, std::vector<Update>& updates) {
  for (int64_t column = 0; column < count; ++column) {
    const Expr element = movedBy(square.corner, column);
    const Expr held = vectorRegister(fmt::format("lw_square{}_{}", number, column), element.type);
    square.columns.push_back(held);
    for (Update& update : updates) {
      for (Expr& condition : update.conditions) condition = replaced(condition, element, held);
      update.target = replaced(update.target, element, held);
      update.value = replaced(update.value, element, held);
    }
  }
}

}  // namespace

std::vector<Square> holdSquares(const Tile& tile, std::vector<Update>& updates) {
  const int lanes = tile.vector.lanes();
  std::vector<Square> squares;
  if (lanes == 1) return squares;
  const Census census(updates);
  for (const Family& family : census.families()) {
    const Expr& base = family.base;
    if (!tile.vector.fitsOneRegister(base.type) || !liesAcrossLanes(tile, base) ||
        !tile.program.storage.at(base.name).isExclusive)
      continue;
    std::vector<int64_t> corners;
    if (census.isAlone(family)) corners = runsOf(tile, family);
    const bool isWoven = !corners.empty();
    if (!isWoven && census.isIsolated(family)) corners = cornersOf(family, lanes);
    for (const int64_t corner : corners) {
      squares.push_back({movedBy(base, corner), {}, !family.written.empty(), isWoven});
      hold(squares.back(), isWoven ? rateOf(base) : lanes, squares.size() - 1, updates);
    }
  }
  return squares;
}

void loadSquare(Tile& tile, const Square& square) {
  if (square.isWoven) {
    for (int64_t c = 0; c < std::ssize(square.columns); ++c)
      tile.vector.declare(square.columns[c], movedBy(square.corner, c));
    return;
  }
  const std::vector<Expr> rows = rowsOf(square, tile.vector.lanes());
  // Records are read in bursts between long stretches of work, which no prefetcher sees through.
  const int64_t stride = rateOf(square.corner);
  for (const Expr& row : stride == 0 ? std::vector<Expr>() : rows)
    tile.code.line("__builtin_prefetch(&{} + {});", tile.text(inLane(row, 0)),
                   stride * tile.vector.lanes());
  const std::vector<Expr> columns = tile.vector.transposed(rows);
  for (size_t c = 0; c < columns.size(); ++c) tile.vector.declare(square.columns[c], columns[c]);
}

void storeSquare(Tile& tile, const Square& square) {
  if (!square.isWritten) return;
  const std::vector<Expr> rows = rowsOf(square, tile.vector.lanes());
  const std::vector<Expr> values =
      square.isWoven ? tile.vector.woven(square.columns) : tile.vector.transposed(square.columns);
  for (size_t r = 0; r < rows.size(); ++r) tile.vector.assign(rows[r], values[r]);
}

}  // namespace lw
