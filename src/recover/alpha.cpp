#include "recover/alpha.h"

#include <algorithm>
#include <set>

#include "analysis/sets.h"
#include "recover/row_groups.h"
#include "schedule/quotients.h"
#include "schedule/sum_text.h"

namespace lw {
namespace {

using Kind = RowStep::Kind;
using Rows = std::vector<Affine>;

/// The columns that all statements share: iterators by position, quotients, parameters and 1.
class RowColumns {
 public:
  RowColumns(const Model& model, const Quotients& quotients) : model_(model), known_(quotients) {}

  void include(size_t s, const Rows& rows) {
    const Names& iterators = model_.statements[s].iterators;
    iterators_ = std::max(iterators_, iterators.size());
    for (const Affine& row : rows) {
      for (const auto& term : row.terms) {
        Names& names = known_.contains(term.first) ? quotients_ : parameters_;
        if (std::ranges::count(iterators, term.first) + std::ranges::count(names, term.first) == 0)
          names.push_back(term.first);
      }
    }
  }

  RowMatrix matrixOf(size_t s, const Rows& rows) const {
    Names names = model_.statements[s].iterators;
    names.resize(iterators_);
    names.insert(names.end(), quotients_.begin(), quotients_.end());
    RowMatrix matrix{names.size(), names.size() + parameters_.size() + 1};
    names.insert(names.end(), parameters_.begin(), parameters_.end());
    for (const Affine& row : rows) {
      for (const std::string& name : names) matrix.cells.push_back(row.coefficient(name));
      matrix.cells.push_back(row.constant);
    }
    return matrix;
  }

  Step stepFor(const RowStep& step, const std::vector<size_t>& statements) const {
    const std::string list = listOf(model_, statements), loop = depthWord(step.row);
    const auto withFactor = [&](Step text) {
      if (step.factor != 1) text.arguments.push_back(std::to_string(step.factor));
      return text;
    };
    switch (step.kind) {
      case Kind::Reverse: return {"reverse", {list, loop}};
      case Kind::Grain: return withFactor({"grain", {list, loop}});
      case Kind::Densify: return withFactor({"densify", {list, loop}});
      case Kind::Skew: return withFactor({"skew", {list, loop, depthWord(step.other)}});
      case Kind::Reshape:
        return withFactor({"reshape", {list, loop, variable(statements[0], step.other)}});
      case Kind::Shift: return {"shift", {list, loop, wordFor(amountOf(step))}};
      case Kind::Interchange: break;
    }
    Step interchange{"interchange", {list}};
    std::ranges::transform(step.moved, std::back_inserter(interchange.arguments), depthWord);
    return interchange;
  }

 private:
  std::string variable(size_t s, size_t column) const {
    return column < iterators_ ? model_.statements[s].iterators.at(column)
                               : wordFor(Affine::of(quotients_[column - iterators_]));
  }

  Affine amountOf(const RowStep& shift) const {
    Affine amount = shift.amount.back();
    for (size_t p = 0; p < parameters_.size(); ++p)
      amount += Affine::of(parameters_[p]) * shift.amount[p];
    return amount;
  }

  const Model& model_;
  const Quotients& known_;
  size_t iterators_ = 0;
  Names quotients_, parameters_;
};

/// Each loop counts one iterator, in their own order. Any further loop counts 0.
Rows minimalForm(const Statement& statement, size_t depth) {
  Rows rows;
  std::ranges::transform(statement.iterators, std::back_inserter(rows), Affine::of);
  rows.resize(depth);
  return rows;
}

bool countsTiles(const Rows& rows, const Quotients& quotients) {
  return std::ranges::any_of(
      rows, [&](const Affine& row) { return !quotientsIn(row, quotients).empty(); });
}

/// Reduces both sides to the minimal form, and undoes the target's reduction.
RowSteps through(const RowMatrix& minimal, const RowChange& change, RowSearch& search) {
  RowSteps steps = withInterchangeAt(search.between(change.from, minimal), false);
  std::ranges::move(inverseOf(withInterchangeAt(search.between(change.to, minimal), false)),
                    std::back_inserter(steps));
  return simplified(steps);
}

}  // namespace

Script recoverAlpha(const Model& model, const Quotients& quotients, const std::vector<Rows>& source,
                    const std::vector<Rows>& target, std::optional<AlphaPriority> priority) {
  RowColumns columns(model, quotients);
  std::vector<size_t> changed;
  for (size_t s = 0; s < source.size(); ++s) {
    if (source[s] == target[s]) continue;
    changed.push_back(s);
    columns.include(s, source[s]);
    columns.include(s, target[s]);
  }

  RowSearch search;
  std::vector<RowChange> changes;
  std::vector<std::vector<size_t>> members;  // Of each change.
  std::map<std::vector<RowMatrix>, size_t> numbers;
  for (const size_t s : changed) {
    RowChange change{columns.matrixOf(s, source[s]), columns.matrixOf(s, target[s])};
    const RowMatrix minimal =
        columns.matrixOf(s, minimalForm(model.statements[s], source[s].size()));
    const auto [number, isNew] =
        numbers.try_emplace({change.from, change.to, minimal}, changes.size());
    if (!isNew && priority != AlphaPriority::Schedule) {
      members[number->second].push_back(s);
      continue;
    }
    // The minimal form has no tile loops, so the way through it would spell each one out, twice.
    const bool mayGoStraight = !priority || countsTiles(source[s], quotients);
    if (mayGoStraight) change.steps = search.between(change.from, change.to);
    if (!mayGoStraight || change.from != minimal)
      if (RowSteps steps = through(minimal, change, search);
          !mayGoStraight || steps.size() < change.steps.size())
        change.steps = std::move(steps);
    changes.push_back(std::move(change));
    members.push_back({s});
  }

  Script script;
  if (priority == AlphaPriority::Schedule) {
    for (size_t c = 0; c < changes.size(); ++c)
      for (const RowStep& step : changes[c].steps)
        script.push_back(columns.stepFor(step, members[c]));
    return script;
  }
  for (const GroupedStep& grouped :
       priority ? groupByPrimitive(changes) : groupBySearch(changes, search)) {
    std::vector<size_t> statements;
    for (const size_t c : grouped.changes)
      std::ranges::copy(members[c], std::back_inserter(statements));
    std::ranges::sort(statements);
    script.push_back(columns.stepFor(grouped.step, statements));
  }
  return script;
}

}  // namespace lw
