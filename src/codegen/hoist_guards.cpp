#include "codegen/hoist_guards.h"

#include <algorithm>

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

/// It is then evaluated even if the loop has no iteration, so it may read only the stack.
bool mayPrecede(const Expr& test, const Item& loop, const Program& program) {
  const std::vector<Expr> loads = loadsOf(test);
  const auto isOnStack = [&](const Expr& load) {
    return program.storage.at(load.name).place == Storage::Place::Stack && !isIndirect(load);
  };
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
         std::ranges::all_of(loads, isOnStack) &&
         std::ranges::all_of(actionsIn(loop), startsWithIt);
}

void hoistAt(Item& loop, const Program& program) {
  if (loop.action || loop.isPoint()) return;
  while (!loop.collapsed && actionsIn(loop)[0]->guard) {
    const Expr test = firstTestOf(*actionsIn(loop)[0]->guard);
    if (!mayPrecede(test, loop, program)) break;
    loop.condition = loop.condition ? make(Op::And, {*loop.condition, test}) : test;
    dropFirstTests(loop);
  }
  for (Item& child : loop.children) hoistAt(child, program);
}

}  // namespace

void hoistGuards(Program& program) {
  for (Item& item : program.items) hoistAt(item, program);
}

}  // namespace lw
