#include "codegen/block.h"

#include <algorithm>

#include "analysis/sets.h"
#include "codegen/padding.h"

namespace lw {
namespace {

Constraints boundsOf(const Item& point) {
  const Affine offset = Affine::of(point.variable) - point.origin;
  return {offset, point.length - 1 - offset};
}

Constraints atWorst(const Constraints& constraints, const std::vector<const Item*>& points) {
  Constraints worst;
  for (Affine constraint : constraints) {
    for (const Item* point : points) {
      const int64_t offset = constraint.coefficient(point->variable) > 0 ? 0 : point->length - 1;
      constraint = constraint.substitute({{point->variable, point->origin + offset}});
    }
    if (std::ranges::count(worst, constraint) == 0) worst.push_back(std::move(constraint));
  }
  return worst;
}

/// Whether the tile's accumulators may be loaded before `loop` and carried through it, or there are
/// none and the tile is all that `loop` holds.
bool mayStartAt(const Item& loop, const TileBlock& block, size_t carriers) {
  const Names& around = block.actions[0]->loops;
  const size_t depth = std::ranges::find(around, loop.variable) - around.begin();
  bool accumulates = false;
  for (const Action* action : block.actions) {
    if (action->accumulatesFrom > depth) return false;
    accumulates = accumulates || action->accumulatesFrom;
  }
  return accumulates ? carriers > 0 : carriers <= 1 && !block.points.empty();
}

/// What whole tiles meet, where the actions differ in their domains. All meet what they share.
/// Beyond that a tile keeps clear of each edge that cuts through its points, if it can without
/// vanishing, so an action that runs only along a border is left to the partial tiles.
Constraints bulkOf(const TileBlock& block, const Constraints& context) {
  Constraints bulk;
  for (const Action* action : block.actions) {
    // Its target is loaded and stored whatever happens.
    const bool mustRun = action->accumulatesFrom && !action->reduction;
    for (const Affine& constraint : action->domain) {
      const auto meets = [&](const Action* other) {
        return std::ranges::count(other->domain, constraint) > 0 ||
               implies(join(context, other->domain), constraint);
      };
      if (std::ranges::count(bulk, constraint) == 0 &&
          (mustRun || std::ranges::all_of(block.actions, meets)))
        bulk.push_back(constraint);
    }
  }
  const auto missesPoints = [&](const Affine& constraint) {
    return std::ranges::count(bulk, constraint) > 0 ||
           std::ranges::none_of(
               block.points, [&](const Item* point) { return constraint.uses(point->variable); });
  };
  for (const Action* action : block.actions) {
    Constraints edges = action->domain;
    std::erase_if(edges, missesPoints);
    if (edges.empty()) continue;
    Constraints narrower = join(bulk, edges);
    if (!isEmpty(join(context, atWorst(narrower, block.points)))) bulk = std::move(narrower);
  }
  return bulk;
}

}  // namespace

std::optional<Constraints> TileBlock::conditionsOf(const Action& action, bool inWholeTile) const {
  if (inWholeTile && actions.size() == 1) return Constraints();
  const Constraints context = inWholeTile ? join(known, whole) : known;
  if (isEmpty(join(context, action.domain))) return std::nullopt;
  return simplify(action.domain, context);
}

bool TileBlock::reads(const std::string& array) const {
  return std::ranges::any_of(actions, [&](const Action* action) {
    return std::ranges::count(loadsOf(action->value), array, &Expr::name) > 0;
  });
}

Constraints TileBlock::atWorstPoint(const Constraints& constraints,
                                    const Constraints& context) const {
  return simplify(atWorst(constraints, points), context);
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
    if (item->mapping == Mapping::Parallel || !item->probe.empty() ||
        (item != &loop && item->isIrregular()) || (holdsLoop && item->children.size() > 1))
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

  block.known = known;
  for (const Item* point : block.points) block.known = join(block.known, boundsOf(*point));

  Constraints needed = bulkOf(block, known);
  if (std::optional<Padding> padding = paddingOf(block, needed, context, program)) {
    needed = std::move(padding->needed);
    block.edge = std::move(padding->edge);
    block.standIns = std::move(padding->standIns);
  }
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
