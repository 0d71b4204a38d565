#include "codegen/hoist_guards.h"

#include <algorithm>
#include <set>

#include "analysis/sets.h"
#include "analysis/subscripts.h"

namespace lw {
namespace {

const Expr& firstTestOf(const Expr& guard) {
  return guard.op == Op::And ? firstTestOf(guard[0]) : guard;
}

std::optional<Expr> withoutFirstTest(const Expr& guard) {
  if (guard.op != Op::And) return std::nullopt;
  const std::optional<Expr> rest = withoutFirstTest(guard[0]);
  return rest ? make(Op::And, {*rest, guard[1]}) : guard[1];
}

void dropFirstTests(Item& item) {
  if (item.action) item.action->guard = withoutFirstTest(*item.action->guard);
  std::ranges::for_each(item.children, dropFirstTests);
}

bool holdsIrregularLoop(const Item& item) {
  return item.trips || !item.probe.empty() ||
         std::ranges::any_of(item.children, holdsIrregularLoop);
}

/// Exactly where the loop reaches its actions, if that is the same for all of them.
std::optional<Constraints> whereOccupied(const Item& loop) {
  if (holdsIrregularLoop(loop)) return std::nullopt;
  std::set<Constraints> shadows;
  for (const Action* action : actionsIn(loop)) {
    const Names inner(std::ranges::find(action->loops, loop.variable), action->loops.end());
    if (!projectsExactly(action->domain, inner)) return std::nullopt;
    shadows.insert(projectOut(action->domain, inner));
  }
  return shadows.size() == 1 ? std::optional(*shadows.begin()) : std::nullopt;
}

/// The test in a form that may be evaluated even if the loop has no iteration.
std::optional<Expr> madeSafe(Expr test, const Item& loop, const Program& program) {
  const auto liesIn = [&](const Expr& load, Storage::Place place) {
    return program.storage.at(load.name).place == place && !isIndirect(load);
  };
  const auto isOnStack = [&](const Expr& load) { return liesIn(load, Storage::Place::Stack); };
  const auto isOwn = [&](const Expr& e) { return isOnStack(e) || liesIn(e, Storage::Place::Heap); };
  const auto isAlwaysThere = [&](const Expr& load) {
    const auto isFirst = [](const Expr& subscript) { return subscript.index == 0; };
    return isOnStack(load) && std::ranges::all_of(load.operands, isFirst);
  };
  const auto mayBeUndefined = [](const Expr& e) {
    return e.op == Op::ShiftLeft || e.op == Op::ShiftRight ||
           (e.op == Op::Cast && isFloat(e[0].type) && !isFloat(e.type));
  };
  if (std::ranges::all_of(loadsOf(test), isAlwaysThere) && !anyOf(test, mayBeUndefined))
    return test;
  const std::optional<Constraints> occupied =
      std::ranges::all_of(loadsOf(test), isOwn) ? whereOccupied(loop) : std::nullopt;
  if (!occupied) return std::nullopt;
  for (const Affine& bound : *occupied)
    test = make(Op::And, {make(Op::GreaterEqual, {indexOf(bound), indexOf(0)}), test});
  return test;
}

bool mayPrecede(const Expr& test, const Item& loop) {
  const std::vector<Expr> loads = loadsOf(test);
  const auto startsWithIt = [&](const Action* action) {
    const auto inner = std::ranges::find(action->loops, loop.variable);
    const auto moves = [&](const std::string& name) { return usesIndex(test, name); };
    const size_t depth = inner - action->loops.begin();
    return action->guard && firstTestOf(*action->guard) == test &&
           std::none_of(inner, action->loops.end(), moves) &&
           std::ranges::count(loads, action->target.name, &Expr::name) == 0 &&
           action->accumulatesFrom.value_or(depth) >= depth;
  };
  return !mayTrap(test) && !anyOf(test, [](const Expr& e) { return e.op == Op::Call; }) &&
         std::ranges::all_of(actionsIn(loop), startsWithIt);
}

void hoistAt(Item& loop, const Program& program) {
  if (loop.action || loop.isPoint()) return;
  while (!loop.collapsed && actionsIn(loop)[0]->guard) {
    const Expr test = firstTestOf(*actionsIn(loop)[0]->guard);
    const std::optional<Expr> safe =
        mayPrecede(test, loop) ? madeSafe(test, loop, program) : std::nullopt;
    if (!safe) break;
    loop.condition = loop.condition ? make(Op::And, {*loop.condition, *safe}) : safe;
    dropFirstTests(loop);
  }
  for (Item& child : loop.children) hoistAt(child, program);
}

}  // namespace

void hoistGuards(Program& program) {
  for (Item& item : program.items) hoistAt(item, program);
}

}  // namespace lw
