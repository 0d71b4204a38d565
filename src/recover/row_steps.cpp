#include "recover/row_steps.h"

#include <algorithm>
#include <numeric>
#include <optional>

#include "ir/affine.h"

namespace lw {
namespace {

using Kind = RowStep::Kind;

/// The row that an interchange puts at `place`.
size_t sourceOf(const RowStep& interchange, size_t place) {
  const std::vector<size_t>& moved = interchange.moved;
  if (std::ranges::count(moved, place) == 0) return place;
  return moved[std::ranges::count_if(moved, [&](size_t row) { return row < place; })];
}

std::vector<size_t> rowsUpTo(const RowStep& interchange) {
  std::vector<size_t> rows(std::ranges::max(interchange.moved) + 1);
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}

bool writes(const RowStep& step, size_t row) {
  return step.kind == Kind::Interchange ? std::ranges::count(step.moved, row) > 0 : step.row == row;
}

/// Whether `step` changes a row that `reader` reads. Adding to a row does not read it.
bool feeds(const RowStep& step, const RowStep& reader) {
  switch (reader.kind) {
    case Kind::Interchange:
      return std::ranges::any_of(reader.moved, [&](size_t row) { return writes(step, row); });
    case Kind::Skew: return writes(step, reader.other);
    case Kind::Reshape:
    case Kind::Shift: return false;
    default: return writes(step, reader.row);
  }
}

/// One step or none that does what both do, if there is that.
std::optional<RowSteps> merged(RowStep first, const RowStep& second) {
  if (inverseOf(first) == second) return RowSteps{};
  if (first.kind != second.kind || first.row != second.row || first.other != second.other)
    return std::nullopt;
  if (first.kind == Kind::Interchange) {
    std::vector<size_t> sources = std::max(rowsUpTo(first), rowsUpTo(second));
    for (size_t& row : sources) row = sourceOf(first, sourceOf(second, row));
    return RowSteps{interchangeFor(sources)};
  }
  if (first.kind == Kind::Shift)
    std::ranges::transform(first.amount, second.amount, first.amount.begin(), checkedAdd);
  else if (first.kind == Kind::Skew || first.kind == Kind::Reshape)
    first.factor = checkedAdd(first.factor, second.factor);
  else
    first.factor = checkedMultiply(first.factor, second.factor);
  return RowSteps{std::move(first)};
}

}  // namespace

bool fits(const RowStep& step, const RowMatrix& matrix) {
  if (step.kind == Kind::Interchange) return std::ranges::max(step.moved) < matrix.rows();
  if (step.row >= matrix.rows()) return false;
  if (step.kind == Kind::Skew) return step.other < matrix.rows();
  return step.kind != Kind::Densify ||
         std::ranges::all_of(matrix[step.row], [&](int64_t x) { return x % step.factor == 0; });
}

void applyTo(RowMatrix& matrix, const RowStep& step) {
  if (step.kind == Kind::Interchange) {
    const RowMatrix before = matrix;
    for (const size_t place : step.moved)
      std::ranges::copy(before[sourceOf(step, place)], matrix[place].begin());
    return;
  }
  const std::span<int64_t> row = matrix[step.row];
  for (size_t c = 0; c < row.size(); ++c) {
    int64_t& cell = row[c];
    if (step.kind == Kind::Densify) cell /= step.factor;
    if (step.kind == Kind::Reverse) cell = -cell;
    if (step.kind == Kind::Grain) cell = checkedMultiply(cell, step.factor);
    if (step.kind == Kind::Skew)
      cell = checkedAdd(cell, checkedMultiply(matrix[step.other][c], step.factor));
    if (step.kind == Kind::Reshape && c == step.other) cell = checkedAdd(cell, step.factor);
    if (step.kind == Kind::Shift && c >= matrix.variables)
      cell = checkedAdd(cell, step.amount[c - matrix.variables]);
  }
}

RowStep inverseOf(RowStep step) {
  if (step.kind == Kind::Interchange) {
    std::vector<size_t> places = rowsUpTo(step);
    for (const size_t place : step.moved) places[sourceOf(step, place)] = place;
    return interchangeFor(places);
  }
  if (step.kind == Kind::Grain || step.kind == Kind::Densify)
    step.kind = step.kind == Kind::Grain ? Kind::Densify : Kind::Grain;
  if (step.kind == Kind::Skew || step.kind == Kind::Reshape) step.factor = -step.factor;
  for (int64_t& term : step.amount) term = -term;
  return step;
}

RowSteps inverseOf(const RowSteps& steps) {
  RowSteps inverse(steps.rbegin(), steps.rend());
  for (RowStep& step : inverse) step = inverseOf(std::move(step));
  return inverse;
}

bool commute(const RowStep& a, const RowStep& b) { return !feeds(a, b) && !feeds(b, a); }

RowStep interchangeFor(const std::vector<size_t>& sources) {
  RowStep step{Kind::Interchange};
  for (size_t place = 0; place < sources.size(); ++place)
    if (sources[place] != place) step.moved.push_back(sources[place]);
  return step;
}

RowSteps withInterchangeAt(RowSteps steps, bool first) {
  const auto at = std::ranges::find(steps, Kind::Interchange, &RowStep::kind);
  if (at == steps.end()) return steps;
  const RowStep renaming = first ? inverseOf(*at) : *at;
  for (RowStep& step : first ? std::span(steps.begin(), at) : std::span(at + 1, steps.end())) {
    step.row = sourceOf(renaming, step.row);
    if (step.kind == Kind::Skew) step.other = sourceOf(renaming, step.other);
  }
  if (first)
    std::rotate(steps.begin(), at, at + 1);
  else
    std::rotate(at, at + 1, steps.end());
  return steps;
}

RowSteps simplified(const RowSteps& steps) {
  RowSteps kept;
  const auto mergeBack = [&](const RowStep& step) {
    for (auto earlier = kept.end(); earlier != kept.begin();) {
      if (const std::optional<RowSteps> both = merged(*--earlier, step)) {
        kept.insert(kept.erase(earlier), both->begin(), both->end());
        return true;
      }
      if (!commute(*earlier, step)) break;
    }
    return false;
  };
  for (const RowStep& step : steps)
    if (!mergeBack(step)) kept.push_back(step);
  return kept;
}

}  // namespace lw
