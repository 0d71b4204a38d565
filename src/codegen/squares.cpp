#include "codegen/squares.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "analysis/subscripts.h"
#include "ir/certain.h"

namespace lw {
namespace {

Expr movedBy(Expr element, const Affine& distance) {
  element.operands.back().index += distance;
  return element;
}

/// Accesses that differ only by a constant in their last subscript, which names the column.
struct Family {
  Expr base;                               ///< In column 0.
  std::set<int64_t> all, written;          ///< Columns.
  std::set<int64_t> certain, overwritten;  ///< Those touched, and written, in every lane.
};

class Census {
 public:
  explicit Census(const std::vector<Update>& updates) {
    for (const Update& update : updates) {
      const bool always = update.conditions.empty();
      for (const Expr& condition : update.conditions) note(condition, &Family::all);
      note(update.value, &Family::all);
      note(update.target, &Family::all);
      add(update.target, &Family::written);
      if (!always) continue;
      forEachCertain(update.value, [&](const Expr& e) { add(e, &Family::certain); });
      add(update.target, &Family::certain);
      add(update.target, &Family::overwritten);
    }
  }

  const std::vector<Family>& families() const { return families_; }

  /// Whether each of the family's columns may stay in a register for the whole tile.
  bool isIsolated(const Family& family) const {
    const std::string& name = family.base.name;
    if (!written_.contains(name)) return true;
    const auto isKin = [&](const Family& other) { return other.base.name == name; };
    const int64_t rate = std::abs(family.base.operands.back().index.coefficient(kLane));
    return !irregular_.contains(name) && std::ranges::count_if(families_, isKin) == 1 &&
           (rate == 0 || *family.all.rbegin() - *family.all.begin() < rate);
  }

 private:
  using Columns = std::set<int64_t> Family::*;

  void note(const Expr& expr, Columns columns) {
    forEach(expr, [&](const Expr& e) { add(e, columns); });
  }

  void add(const Expr& access, Columns columns) {
    if (access.op != Op::Load) return;
    if (columns == &Family::written) written_.insert(access.name);
    if (access.operands.empty() || isIndirect(access)) {
      irregular_.insert(access.name);
      return;
    }
    const int64_t column = access.operands.back().index.constant;
    const Expr base = movedBy(access, -column);
    const auto found = std::ranges::find(families_, base, &Family::base);
    ((found == families_.end() ? families_.emplace_back(base) : *found).*columns).insert(column);
  }

  std::vector<Family> families_;
  std::set<std::string> written_, irregular_;
};

bool liesAcrossLanes(const Tile& tile, const Expr& base) {
  return varies(base) && !tile.vector.isContiguous(base) &&
         tile.vector.isContiguous(movedBy(inLane(base, 0), Affine::of(kLane))) &&
         tile.vector.fitsOneRegister(base.type) && tile.program.storage.at(base.name).isExclusive;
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

std::vector<Expr> rowsOf(const Square& square) {
  std::vector<Expr> rows;
  for (int64_t lane = 0; lane < std::ssize(square.columns); ++lane)
    rows.push_back(movedBy(inLane(square.corner, lane), Affine::of(kLane)));
  return rows;
}

}  // namespace

std::vector<Square> holdSquares(const Tile& tile, std::vector<Update>& updates) {
  const int lanes = tile.vector.lanes();
  std::vector<Square> squares;
  if (lanes == 1) return squares;
  const Census census(updates);
  for (const Family& family : census.families()) {
    if (!liesAcrossLanes(tile, family.base) || !census.isIsolated(family)) continue;
    for (const int64_t corner : cornersOf(family, lanes)) {
      Square square{movedBy(family.base, corner), {}, !family.written.empty()};
      for (int column = 0; column < lanes; ++column) {
        const Expr element = movedBy(square.corner, column);
        const Expr held =
            vectorRegister(fmt::format("lw_square{}_{}", squares.size(), column), element.type);
        square.columns.push_back(held);
        for (Update& update : updates) {
          for (Expr& condition : update.conditions) condition = replaced(condition, element, held);
          update.target = replaced(update.target, element, held);
          update.value = replaced(update.value, element, held);
        }
      }
      squares.push_back(std::move(square));
    }
  }
  return squares;
}

void loadSquare(Tile& tile, const Square& square) {
  // Records are read in bursts between long stretches of work, which no prefetcher sees through.
  const int64_t stride = square.corner.operands.back().index.coefficient(kLane);
  for (const Expr& row : stride == 0 ? std::vector<Expr>() : rowsOf(square))
    tile.code.line("__builtin_prefetch(&{} + {});", tile.text(inLane(row, 0)),
                   stride * tile.vector.lanes());
  const std::vector<Expr> columns = tile.vector.transposed(rowsOf(square));
  for (size_t c = 0; c < columns.size(); ++c) tile.vector.declare(square.columns[c], columns[c]);
}

void storeSquare(Tile& tile, const Square& square) {
  if (!square.isWritten) return;
  const std::vector<Expr> rows = rowsOf(square), values = tile.vector.transposed(square.columns);
  for (size_t r = 0; r < rows.size(); ++r) tile.vector.assign(rows[r], values[r]);
}

}  // namespace lw
