#pragma once

#include <map>
#include <optional>
#include <vector>

#include "codegen/census.h"

namespace lw {

/// A vector as wide as a cache line straddles two of them when it is loaded a few elements off, as
/// a stencil's neighbours are, and that is slow. This makes such vectors by shifting the ones in
/// line with the tile's stores. It reads no element that the tile would not.
class Neighbours {
 public:
  Neighbours(Tile& tile, const std::vector<Update>& updates);

  /// The value with registers in the place of such loads. They are filled here, at their first use.
  Expr inRegisters(Expr value);

 private:
  struct Row {
    Family family;
    std::map<int64_t, Expr> registers;  ///< By column.
  };

  bool covers(const Row& row, int64_t column) const;
  Expr loaded(Row& row, int64_t column);
  Expr registerOf(Row& row, int64_t column);

  VectorText& vector_;
  int64_t storedColumn_ = 0;
  std::vector<Row> rows_;
};

}  // namespace lw
