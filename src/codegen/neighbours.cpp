#include "codegen/neighbours.h"

#include <algorithm>

namespace lw {

Neighbours::Neighbours(Tile& tile, const std::vector<Update>& updates) : vector_(tile.vector) {
  const auto isConditional = [](const Update& update) { return !update.conditions.empty(); };
  if (std::ranges::any_of(updates, isConditional)) return;
  const Census census(updates);
  // Narrower elements have no single instruction for the shift.
  const auto fillsLine = [&](const Expr& access) {
    return bytesOf(access.type) >= 4 && vector_.lanes() == kCacheLine / bytesOf(access.type) &&
           vector_.fitsOneRegister(access.type);
  };
  const auto hasNeighbours = [&](const Family& family) {
    return std::ranges::adjacent_find(family.certain, [&](int64_t a, int64_t b) {
             return b - a < vector_.lanes();
           }) != family.certain.end();
  };
  for (const Family& family : census.families()) {
    const Expr& base = family.base;
    if (!fillsLine(base) || rateOf(base) != 1 || !vector_.isContiguous(base)) continue;
    if (!family.written.empty()) storedColumn_ = *family.written.begin();
    if (!census.writes(base.name) && tile.program.storage.at(base.name).isExclusive &&
        hasNeighbours(family))
      rows_.push_back({family});
  }
}

Expr Neighbours::inRegisters(Expr value) {
  const std::vector<Expr> loads = rows_.empty() ? std::vector<Expr>() : loadsOf(value);
  for (Row& row : rows_)
    for (const int64_t column : row.family.certain)
      if (const Expr load = movedBy(row.family.base, column); std::ranges::count(loads, load) > 0)
        value = replaced(value, load, registerOf(row, column));
  return value;
}

/// Whether the tile reads each element of the vector that starts at that column.
bool Neighbours::covers(const Row& row, int64_t column) const {
  const std::set<int64_t>& read = row.family.certain;
  const auto next = read.lower_bound(column);
  return next != read.end() &&
         (*next == column || (next != read.begin() && *next - *std::prev(next) <= vector_.lanes()));
}

Expr Neighbours::loaded(Row& row, int64_t column) {
  if (!row.registers.contains(column))
    row.registers[column] = vector_.inRegister(movedBy(row.family.base, column));
  return row.registers.at(column);
}

Expr Neighbours::registerOf(Row& row, int64_t column) {
  const int lanes = vector_.lanes();
  const int64_t shift = ((column - storedColumn_) % lanes + lanes) % lanes;
  const int64_t low = column - shift, high = low + lanes;
  // At either end of the tile, one missing element is loaded alone.
  const bool hasLow = covers(row, low), hasHigh = covers(row, high);
  if (shift == 0 || row.registers.contains(column) || !(hasLow || shift == lanes - 1) ||
      !(hasHigh || shift == 1))
    return loaded(row, column);
  const Expr load = movedBy(row.family.base, column);
  const Expr first = hasLow ? loaded(row, low) : inLane(load, 0);
  const Expr second = hasHigh ? loaded(row, high) : inLane(load, lanes - 1);
  return row.registers[column] = vector_.shifted(first, second, shift);
}

}  // namespace lw
