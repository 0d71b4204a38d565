#pragma once

#include <cstdint>
#include <span>
#include <vector>

// The α primitives, as operations on the matrix of one statement.

namespace lw {

/// A row for each loop. The columns are the iterators and quotients, then the parameters and 1.
struct RowMatrix {
  size_t variables = 0, columns = 1;
  std::vector<int64_t> cells;

  size_t rows() const { return cells.size() / columns; }
  std::span<int64_t> operator[](size_t row) { return {&cells[row * columns], columns}; }
  std::span<const int64_t> operator[](size_t row) const { return {&cells[row * columns], columns}; }
  auto operator<=>(const RowMatrix&) const = default;
};

struct RowStep {
  enum class Kind { Interchange, Densify, Reverse, Grain, Skew, Reshape, Shift };
  Kind kind = Kind::Shift;
  size_t row = 0;
  size_t other = 0;  ///< The row that a skew adds, or the column that a reshape does.
  int64_t factor = 1;
  std::vector<int64_t> amount;  ///< Of a shift: the columns that follow the variables.
  /// Of an interchange: the rows that move. They go to the places that they hold, in this order.
  std::vector<size_t> moved;

  auto operator<=>(const RowStep&) const = default;
};
using RowSteps = std::vector<RowStep>;

/// Whether the matrix has the rows that it names, and a densify divides its row.
bool fits(const RowStep& step, const RowMatrix& matrix);
/// Throws Refusal on overflow.
void applyTo(RowMatrix& matrix, const RowStep& step);
RowStep inverseOf(RowStep step);
RowSteps inverseOf(const RowSteps& steps);
bool commute(const RowStep& a, const RowStep& b);

/// Row `i` becomes what row `sources[i]` was. Its `moved` is empty if that changes nothing.
RowStep interchangeFor(const std::vector<size_t>& sources);
/// The same change with its only interchange, if it has one, made first or last.
RowSteps withInterchangeAt(RowSteps steps, bool first);
/// Merges steps of one kind that meet, and drops those that cancel.
RowSteps simplified(const RowSteps& steps);

}  // namespace lw
