#include "codegen/padding.h"

#include <algorithm>

#include "analysis/sets.h"
#include "analysis/subscripts.h"

namespace lw {
namespace {

/// Whether the action's arithmetic has no effect on any operands.
bool isHarmless(const Action& action) {
  return action.accumulatesFrom && !action.guard && !mayTrap(action.value) &&
         !anyOf(action.value, [](const Expr& e) { return e.op == Op::Call || e.op == Op::Divide; });
}

bool namesCarrier(const Affine& constraint, const TileBlock& block) {
  return std::ranges::any_of(block.carriers, [&](const TileBlock::Carrier& carrier) {
    return constraint.uses(carrier.loop->variable);
  });
}

/// Terms are never padded, since 0 * inf is not 0: the constraint may cut off only whole targets.
bool cutsOffTargets(const Affine& constraint, const TileBlock& block) {
  bool cuts = false;
  for (const Item* point : block.points) {
    if (!constraint.uses(point->variable)) continue;
    if (!usesIndex(block.actions[0]->target, point->variable)) return false;
    cuts = true;
  }
  return cuts && !namesCarrier(constraint, block);
}

/// The load, with the variable held within its bounds.
Expr clamped(Expr load, const std::string& variable, const Constraints& bounds) {
  Expr value = indexOf(Affine::of(variable));
  for (const Expr& least : lowerBounds(bounds, variable)) value = make(Op::Max, {value, least});
  for (const Expr& most : upperBounds(bounds, variable)) value = make(Op::Min, {value, most});
  for (Expr& subscript : load.operands) {
    const int64_t rate = subscript.index.coefficient(variable);
    if (rate == 0) continue;
    subscript = indirect(subscript.index.without(variable),
                         rate == 1 ? value : make(Op::Multiply, {indexOf(rate), value}), {});
  }
  return load;
}

/// Sees to it that a load of the program's own memory reads only what some point of the tile that
/// is in the domain reads too. Returns false if it cannot.
bool confine(const Expr& load, const TileBlock& block, Padding& padding) {
  const Item* own = nullptr;
  Names others;
  for (const Item* point : block.points) {
    if (!usesIndex(load, point->variable))
      others.push_back(point->variable);
    else if (std::exchange(own, point))
      return false;
  }
  const Constraints& domain = block.actions[0]->domain;
  if (isIndirect(load) || !projectsExactly(domain, others)) return false;
  const Constraints read = projectOut(domain, others);
  const bool mayClamp =
      own && own->mapping == Mapping::Unrolled && projectsExactly(read, {own->variable});
  Constraints bounds;
  for (const Affine& constraint : simplify(read, block.known))
    (mayClamp && cutsOffTargets(constraint, block) ? bounds : padding.needed).push_back(constraint);
  if (bounds.empty()) return true;
  // With some row of the tile inside the bounds, every clamped row lies in the tile too.
  padding.needed = join(std::move(padding.needed), projectOut(read, {own->variable}));
  padding.standIns.emplace_back(load, clamped(load, own->variable, bounds));
  return true;
}

}  // namespace

std::optional<Padding> paddingOf(const TileBlock& block, const Constraints& bulk,
                                 const Constraints& context, const Program& program) {
  const Action& action = *block.actions[0];
  if (block.actions.size() > 1 || !isHarmless(action)) return std::nullopt;
  Padding padding;
  for (const Affine& constraint : bulk)
    (cutsOffTargets(constraint, block) ? padding.edge : padding.needed).push_back(constraint);
  if (block.atWorstPoint(padding.edge, context).empty()) return std::nullopt;
  for (const Expr& load : loadsOf(action.value))
    if (load != action.target && !program.storage.at(load.name).isPack &&
        !confine(load, block, padding))
      return std::nullopt;
  if (simplify(padding.edge, join(block.known, padding.needed)).empty()) return std::nullopt;
  return padding;
}

}  // namespace lw
