#include "codegen/outline.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/sets.h"
#include "codegen/loop_bounds.h"
#include "schedule/settle.h"

namespace lw {
namespace {

/// Gives each loop two bounds. OpenScop allows a domain that lacks some.
Constraints bounded(Constraints domain, const Names& loops) {
  const Affine infinity = Affine::of("infinity");
  for (auto loop = loops.begin(); loop != loops.end(); ++loop) {
    const Constraints shadow = projectOut(domain, {loop + 1, loops.end()});
    if (lowerBounds(shadow, *loop).empty()) domain.push_back(Affine::of(*loop) + infinity);
    if (upperBounds(shadow, *loop).empty()) domain.push_back(infinity - Affine::of(*loop));
  }
  return domain;
}

/// With as much as rangeOf() needs.
Item itemOf(const Schedule& schedule, const Node& node) {
  Item item{.variable = node.name};
  for (const Node& child : node.children) item.children.push_back(itemOf(schedule, child));
  if (node.isLoop()) return item;
  const size_t s = *node.statement;
  const Path path = loopsAround(schedule, s);
  Action& action = item.action.emplace();
  for (const Node* loop : path) action.loops.push_back(loop->name);
  const Constraints domain =
      substitute(schedule.model->statements[s].domain, iteratorsFromLoops(schedule, s));
  action.domain = bounded(join(domain, tileConstraints(schedule, s, path)), action.loops);
  return item;
}

std::string condition(const Constraints& constraints) {
  return constraints.empty() ? "" : fmt::format("if ({}) ", conditionText(constraints));
}

std::string textOf(const Schedule& schedule, const Node& node, const Item& item,
                   const Constraints& context, const std::string& indent) {
  if (!node.isLoop()) {
    Statement statement = schedule.model->statements[*node.statement];
    const Substitution counters = iteratorsFromLoops(schedule, *node.statement);
    forEachPart(statement, [&](Expr& part) { part = substitute(part, counters); });
    return fmt::format("{}{}: {}{}\n", indent, statement.name,
                       condition(simplify(item.action->domain, context)), toString(statement));
  }
  const std::optional<Range> range = rangeOf(item, context);
  if (!range) return "";
  // A guard that only says that the loop is not empty would be noise.
  Constraints inside = range->known;
  std::erase_if(inside,
                [&](const Affine& bound) { return std::ranges::count(range->guard, bound) > 0; });
  const Constraints guard = simplify(range->guard, inside);
  std::string text = fmt::format("{}{}for {} from {} to {}\n", indent, condition(guard), node.name,
                                 toString(range->first), toString(range->last));
  for (size_t c = 0; c < node.children.size(); ++c)
    text += textOf(schedule, node.children[c], item.children[c], range->known, indent + "  ");
  return text;
}

}  // namespace

std::string outlineOf(const Schedule& schedule) {
  const Schedule plain = settled(schedule);
  std::string text;
  for (const Node& root : plain.roots) text += textOf(plain, root, itemOf(plain, root), {}, "");
  return text;
}

}  // namespace lw
