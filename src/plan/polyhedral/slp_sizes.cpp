#include "plan/polyhedral/slp_sizes.h"

#include <algorithm>

#include "analysis/sets.h"

namespace lw {
namespace {

/// What a stencil's border, or the corner of a simplex, may take from a loop.
constexpr int64_t kMargin = 3;

Names namesIn(const Constraints& set) {
  std::set<std::string> names;
  for (const Affine& constraint : set)
    for (const auto& term : constraint.terms) names.insert(term.first);
  return {names.begin(), names.end()};
}

/// The parameters for which the domain has points that lie `span` apart along `iterator`.
Constraints spanning(const Statement& statement, const std::string& iterator, int64_t span) {
  Names others = statement.iterators;
  std::erase(others, iterator);
  const Constraints shadow = projectOut(statement.domain, others);
  return projectOut(join(substitute(shadow, {{iterator, Affine::of(iterator) + span}}), shadow),
                    {iterator});
}

/// Conditions on the parameters, the more pressing ones first.
std::vector<Constraints> wishesOf(const Model& model, int64_t size) {
  std::vector<const Statement*> statements;
  std::set<Constraints> domains;
  for (const Statement& statement : model.statements)
    if (domains.insert(statement.domain).second) statements.push_back(&statement);
  std::ranges::stable_sort(statements, std::greater(),
                           [](const Statement* statement) { return statement->iterators.size(); });
  std::vector<Constraints> wishes;
  wishes.reserve(statements.size());
  for (const Statement* statement : statements)
    wishes.push_back(projectOut(statement->domain, statement->iterators));
  for (const Statement* statement : statements)
    for (const std::string& iterator : statement->iterators)
      wishes.push_back(spanning(*statement, iterator, std::max<int64_t>(size - kMargin, 1)));
  return wishes;
}

int64_t nearestValue(const Constraints& set, const std::string& name, int64_t value) {
  Names others = namesIn(set);
  std::erase(others, name);
  for (const Affine& bound : projectOut(set, others)) {
    const int64_t rate = bound.coefficient(name);
    if (rate > 0) value = std::max(value, -floorDivide(bound.constant, rate));
    if (rate < 0) value = std::min(value, floorDivide(bound.constant, -rate));
  }
  return value;
}

}  // namespace

Sizes smallSizes(const Model& model, int64_t size) {
  Constraints granted;
  for (const Constraints& wish : wishesOf(model, size)) {
    Constraints wider = granted;
    for (const Affine& bound : wish)
      if (std::ranges::count(wider, bound) == 0) wider.push_back(bound);
    if (!isEmpty(wider)) granted = std::move(wider);
  }
  Sizes sizes;
  for (const Statement& statement : model.statements) {
    for (const std::string& name : namesIn(statement.domain)) {
      if (sizes.contains(name) || std::ranges::count(statement.iterators, name) > 0) continue;
      sizes[name] = nearestValue(granted, name, size);
      granted = substitute(std::move(granted), {{name, sizes[name]}});
    }
  }
  return sizes;
}

}  // namespace lw
