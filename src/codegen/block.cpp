#include "codegen/block.h"

#include <algorithm>

#include "analysis/sets.h"

namespace lw {
namespace {

Constraints boundsOf(const Item& point) {
  const Affine offset = Affine::of(point.variable) - point.origin;
  return {offset, point.length - 1 - offset};
}

/// Whether the action can be run at points outside its domain, to no effect.
bool runsOnPadding(const Action& action, const Program& program) {
  const auto isSafe = [&](const Expr& load) {
    return load == action.target || program.storage.at(load.name).isPack;
  };
  return action.accumulatesFrom && !mayTrap(action.value) &&
         !anyOf(action.value,
                [](const Expr& e) { return e.op == Op::Call || e.op == Op::Divide; }) &&
         std::ranges::all_of(loadsOf(action.value), isSafe);
}

/// Terms are never padded, since 0 * inf is not 0: the constraint may cut off only whole targets.
bool cutsOffTargets(const Affine& constraint, const TileBlock& block) {
  bool cuts = false;
  for (const Item* point : block.points) {
    if (!constraint.uses(point->variable)) continue;
    if (!usesIndex(block.actions[0]->target, point->variable)) return false;
    cuts = true;
  }
  return cuts && std::ranges::none_of(block.carriers, [&](const TileBlock::Carrier& carrier) {
           return constraint.uses(carrier.loop->variable);
         });
}

/// Whether the tile's accumulators may be loaded before `loop`, or there are none and the tile is
/// all that `loop` holds.
bool mayStartAt(const Item& loop, const TileBlock& block, size_t carriers) {
  const Names& around = block.actions[0]->loops;
  const size_t depth = std::ranges::find(around, loop.variable) - around.begin();
  bool accumulates = false;
  for (const Action* action : block.actions) {
    if (action->accumulatesFrom > depth) return false;
    accumulates = accumulates || action->accumulatesFrom;
  }
  return accumulates || (carriers <= 1 && !block.points.empty());
}

}  // namespace

Constraints TileBlock::atWorstPoint(const Constraints& constraints,
                                    const Constraints& context) const {
  Constraints worst;
  for (Affine constraint : constraints) {
    for (const Item* point : points) {
      const int64_t offset = constraint.coefficient(point->variable) > 0 ? 0 : point->length - 1;
      constraint = constraint.substitute({{point->variable, point->origin + offset}});
    }
    if (std::ranges::count(worst, constraint) == 0) worst.push_back(std::move(constraint));
  }
  return simplify(std::move(worst), context);
}

Item nestOver(const std::vector<const Item*>& points, Action action) {
  for (const Item* point : points) {
    action.loops.push_back(point->variable);
    action.domain = join(std::move(action.domain), boundsOf(*point));
  }
  Item nest{.action = std::move(action)};
  for (size_t i = points.size(); i-- > 0;)
    nest = {.children = {std::move(nest)}, .variable = points[i]->variable};
  return nest;
}

Item inShorterVectors(const Item& vector, int64_t length) {
  Item loop{.children = {vector}, .variable = "lw_short"};
  Item& piece = loop.children[0];
  piece.origin = Affine::of(loop.variable) * length;
  piece.length = length;
  for (Item& child : piece.children) {
    Action& action = *child.action;
    action.loops.insert(action.loops.end() - 1, loop.variable);
    action.domain = join(std::move(action.domain), boundsOf(piece));
    if (usesIndex(action.target, vector.variable)) action.accumulatesFrom.reset();
  }
  return loop;
}

std::optional<TileBlock> blockAt(const Item& loop, const Constraints& context,
                                 const Program& program) {
  TileBlock block{.actions = actionsIn(loop)};
  std::vector<const Item*> carriers;
  for (const Item* item = &loop; !item->action; item = item->children.data()) {
    const bool holdsLoop = std::ranges::any_of(item->children, [](auto& c) { return !c.action; });
    if (item->mapping == Mapping::Parallel || (holdsLoop && item->children.size() > 1))
      return std::nullopt;
    (item->isPoint() ? block.points : carriers).push_back(item);
  }
  if (!mayStartAt(loop, block, carriers.size())) return std::nullopt;

  Constraints known = context;
  for (const Item* carrier : carriers) {
    std::optional<Range> range = rangeOf(*carrier, known);
    if (!range) return std::nullopt;
    known = range->known;
    block.carriers.push_back({carrier, std::move(*range)});
  }

  Constraints needed;
  const bool pads = block.actions.size() == 1 && runsOnPadding(*block.actions[0], program);
  for (const Action* action : block.actions)
    for (const Affine& constraint : action->domain)
      (pads && cutsOffTargets(constraint, block) ? block.edge : needed).push_back(constraint);
  if (block.atWorstPoint(block.edge, context).empty()) block.edge.clear();
  block.whole = block.atWorstPoint(needed, known);
  if (carriers.size() < 2) return block;

  // An accumulator is loaded only if the inner carriers run at least once.
  Names inner;
  for (size_t i = 1; i < carriers.size(); ++i) inner.push_back(carriers[i]->variable);
  const auto isNeeded = [&](const std::string& name) {
    return notNaming(block.whole, name).size() < block.whole.size();
  };
  const Constraints& outer = block.carriers[0].range.known;
  const Constraints innerBounds(known.begin() + outer.size(), known.end());
  const auto isBounded = [&](const std::string& name) {
    return !lowerBounds(innerBounds, name).empty() && !upperBounds(innerBounds, name).empty();
  };
  if (std::ranges::any_of(inner, isNeeded) || !std::ranges::all_of(inner, isBounded) ||
      !projectsExactly(innerBounds, inner))
    return std::nullopt;
  block.whole = simplify(join(block.whole, projectOut(innerBounds, inner)), outer);
  return block;
}

}  // namespace lw
