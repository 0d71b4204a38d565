#include "codegen/overlap.h"

#include <algorithm>
#include <span>

#include "analysis/sets.h"
#include "analysis/subscripts.h"

namespace lw {
namespace {

bool namesAnotherPoint(const Affine& sum, const TileBlock& block) {
  return std::ranges::any_of(std::span(block.points).first(block.points.size() - 1),
                             [&](const Item* point) { return sum.uses(point->variable); });
}

/// Whether the tiles of the carrier lie end to end along the vector point, and move in no other
/// way.
bool tilesOneRow(const TileBlock& block) {
  const std::string& carrier = block.carriers[0].loop->variable;
  const Item& vector = *block.points.back();
  const auto stays = [&](const Item* point) {
    return point == &vector || !point->origin.uses(carrier);
  };
  const auto namesCarrier = [&](const Action* action) {
    return usesIndex(action->target, carrier) || usesIndex(action->value, carrier);
  };
  return vector.origin.coefficient(carrier) == vector.length &&
         !namesAnotherPoint(vector.origin, block) && std::ranges::all_of(block.points, stays) &&
         std::ranges::none_of(block.actions, namesCarrier);
}

/// Whether each place along the row writes elements of its own, and the tile reads none of them.
/// Unrolled rows may share one, since they all run again, in order.
bool mayRunTwice(const Action& action, const TileBlock& block, const Program& program) {
  const Expr& target = action.target;
  if (action.guard || action.accumulatesFrom || target.op != Op::Load || isIndirect(target))
    return false;
  const auto tellsPlace = [&](const Expr& subscript) {
    return subscript.index.uses(block.points.back()->variable) &&
           !namesAnotherPoint(subscript.index, block);
  };
  const auto writesItToo = [&](const Action* other) {
    return other != &action && other->target.name == target.name;
  };
  const Storage& storage = program.storage.at(target.name);
  return storage.isExclusive && !storage.isPack && storage.livesIn.empty() &&
         std::ranges::any_of(target.operands, tellsPlace) && !block.reads(target.name) &&
         std::ranges::none_of(block.actions, writesItToo);
}

}  // namespace

std::optional<Constraints> boundsForOverlapping(const TileBlock& block, const Program& program) {
  if (block.carriers.size() != 1 || block.points.empty() || !block.edge.empty() ||
      !tilesOneRow(block))
    return std::nullopt;
  const Constraints& domain = block.actions[0]->domain;
  const auto qualifies = [&](const Action* action) {
    return action->domain == domain && mayRunTwice(*action, block, program);
  };
  if (!std::ranges::all_of(block.actions, qualifies)) return std::nullopt;

  Constraints bounds;
  for (const Affine& constraint : domain) {
    if (constraint.uses(block.carriers[0].loop->variable)) {
      if (!implies(block.known, constraint)) return std::nullopt;
    } else if (constraint.uses(block.points.back()->variable)) {
      if (namesAnotherPoint(constraint, block)) return std::nullopt;
      bounds.push_back(constraint);
    }
  }
  return bounds;
}

}  // namespace lw
