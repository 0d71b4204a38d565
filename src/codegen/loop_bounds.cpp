#include "codegen/loop_bounds.h"

#include <algorithm>
#include <set>

#include "analysis/sets.h"

namespace lw {
namespace {

Expr quotient(const Affine& dividend, int64_t divisor) {
  if (divisor == 1) return indexOf(dividend);
  return make(Op::FloorDivide, {indexOf(dividend), indexOf(divisor)});
}

/// For each action, the values of the variables from the loop outwards at which it may run.
std::set<Constraints> shadowsOf(const Item& loop, const Constraints& context, const Names& hidden) {
  std::set<std::pair<Constraints, Names>> seen;
  std::set<Constraints> shadows;
  for (const Action* action : actionsIn(loop)) {
    Names inner(std::ranges::find(action->loops, loop.variable) + 1, action->loops.end());
    inner.insert(inner.end(), hidden.begin(), hidden.end());
    if (seen.emplace(action->domain, inner).second && !isEmpty(join(context, action->domain)))
      shadows.insert(simplify(projectOut(action->domain, inner), context));
  }
  return shadows;
}

}  // namespace

std::optional<Range> rangeOf(const Item& loop, const Constraints& context, const Names& hidden) {
  const std::set<Constraints> shadows = shadowsOf(loop, context, hidden);
  if (shadows.empty()) return std::nullopt;

  Constraints common;
  for (const Constraints& shadow : shadows)
    for (const Affine& constraint : shadow) {
      const auto isImplied = [&](const Constraints& other) {
        return std::ranges::count(other, constraint) > 0 ||
               implies(join(context, other), constraint);
      };
      if (std::ranges::count(common, constraint) == 0 && std::ranges::all_of(shadows, isImplied))
        common.push_back(constraint);
    }
  if (shadows.size() > 1) common = simplify(std::move(common), context);

  // Where no bound serves all the actions, the loop spans the bounds of each.
  const auto end = [&](const auto& boundsOf, Op tightest, Op loosest) {
    const std::vector<Expr> shared = boundsOf(common, loop.variable);
    if (!shared.empty()) return chain(tightest, shared);
    std::vector<Expr> ends;
    ends.reserve(shadows.size());
    for (const Constraints& shadow : shadows)
      ends.push_back(chain(tightest, boundsOf(shadow, loop.variable)));
    return chain(loosest, ends);
  };
  return Range{notNaming(common, loop.variable), end(lowerBounds, Op::Max, Op::Min),
               end(upperBounds, Op::Min, Op::Max), join(context, common)};
}

std::vector<Expr> lowerBounds(const Constraints& constraints, const std::string& variable) {
  std::vector<Expr> bounds;
  for (const Affine& constraint : constraints)
    if (const int64_t rate = constraint.coefficient(variable); rate > 0)
      bounds.push_back(quotient(rate - 1 - constraint.without(variable), rate));
  return bounds;
}

std::vector<Expr> upperBounds(const Constraints& constraints, const std::string& variable) {
  std::vector<Expr> bounds;
  for (const Affine& constraint : constraints)
    if (const int64_t rate = constraint.coefficient(variable); rate < 0)
      bounds.push_back(quotient(constraint.without(variable), -rate));
  return bounds;
}

Constraints notNaming(Constraints constraints, const std::string& variable) {
  std::erase_if(constraints, [&](const Affine& constraint) { return constraint.uses(variable); });
  return constraints;
}

}  // namespace lw
