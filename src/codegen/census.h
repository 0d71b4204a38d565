#pragma once

#include <set>
#include <string>
#include <vector>

#include "codegen/tile.h"

namespace lw {

/// The element that lies so much further along its row.
Expr movedBy(Expr element, const Affine& distance);

/// How far along its row an access moves from one lane to the next.
int64_t rateOf(const Expr& element);

/// Accesses that differ only by a constant in their last subscript, which names the column.
struct Family {
  Expr base;                               ///< In column 0.
  std::set<int64_t> all, written;          ///< Columns.
  std::set<int64_t> certain, overwritten;  ///< Those touched, and written, in every lane.
};

/// The accesses of a tile, sorted into families.
class Census {
 public:
  explicit Census(const std::vector<Update>& updates);

  const std::vector<Family>& families() const { return families_; }
  bool writes(const std::string& array) const { return written_.contains(array); }
  /// Whether no other access of the tile can reach the family's elements.
  bool isAlone(const Family& family) const;
  /// Whether each of the family's columns may stay in a register for the whole tile.
  bool isIsolated(const Family& family) const;

 private:
  using Columns = std::set<int64_t> Family::*;

  void note(const Expr& expr, Columns columns);
  void add(const Expr& access, Columns columns);

  std::vector<Family> families_;
  std::set<std::string> written_, irregular_;
};

}  // namespace lw
