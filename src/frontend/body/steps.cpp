#include "frontend/body/steps.h"

#include <algorithm>
#include <utility>

#include "frontend/body/emitter.h"
#include "frontend/body/simplify.h"

namespace lw {
namespace {

std::optional<Increment> stepAt(Block& block, size_t index) {
  const auto* assign = std::get_if<Assign>(&block[index].node);
  if (!assign || assign->target.op != Op::Variable) return std::nullopt;
  const Expr& target = assign->target;
  const Expr& sum = assign->value.op == Op::Cast ? assign->value[0] : assign->value;
  if ((sum.op != Op::Add && sum.op != Op::Subtract) || isFloat(sum.type) || isFloat(target.type) ||
      bytesOf(sum.type) < bytesOf(target.type))
    return std::nullopt;
  const Expr old = cast(sum.type, target);
  if (sum[0] != old && (sum[1] != old || sum.op == Op::Subtract)) return std::nullopt;
  Expr amount = wide(sum.op, integer(0), sum[sum[0] == old ? 1 : 0]);
  // So `u += -1` counts down.
  if (amount.op == Op::Constant)
    amount = integer(wrapped(amount.bits, integerType(bytesOf(target.type), true)).bits);
  return Increment{target, std::move(amount), isUnsigned(sum.type), &block, index};
}

/// Whether the loop ends once this test fails.
bool endsLoop(const Expr& test, const For& loop) {
  return Emitter::isJumpTest(test) && contains(loop.condition, test);
}

bool leavesLoop(const Block& block, const For& loop) {
  const auto* last = block.empty() ? nullptr : std::get_if<Assign>(&block.back().node);
  return last && endsLoop(make(Op::Not, {last->target}), loop);
}

/// The arm of a block's final `if` that runs unless the loop is left; else null.
Block* stayingArm(Block& block, const For& loop) {
  auto* branch = block.empty() ? nullptr : std::get_if<If>(&block.back().node);
  if (!branch) return nullptr;
  if (leavesLoop(branch->then, loop)) return &branch->otherwise;
  return endsLoop(branch->condition, loop) || leavesLoop(branch->otherwise, loop) ? &branch->then
                                                                                  : nullptr;
}

}  // namespace

Expr Increment::after(const Expr& turns, const Expr& start) const {
  const Type type = wraps ? Type::U64 : Type::I64;
  const Expr total = make(Op::Multiply, {cast(type, turns), cast(type, amount)});
  return simplify(cast(start.type, make(Op::Add, {cast(type, start), total})));
}

std::vector<Increment> stepsOf(For& loop) {
  const std::set<std::string> own = namesDeclared(loop.body);
  std::vector<Increment> steps;
  for (Block* block = &loop.body; block; block = stayingArm(*block, loop))
    for (size_t i = 0; i < block->size(); ++i)
      if (std::optional<Increment> step = stepAt(*block, i);
          step && !own.contains(step->variable.name) && countStores(loop.body, step->variable) == 1)
        steps.push_back(std::move(*step));
  std::ranges::reverse(steps);
  return steps;
}

void replaceStepped(For& loop, const Increment& step, const Expr& before, const Expr& after) {
  const auto replaceBy = [&](const Expr& value) {
    return [&](Expr& expr) {
      if (contains(expr, step.variable)) expr = simplify(replaced(expr, step.variable, value));
    };
  };
  Stmt stepping = (*step.block)[step.index];
  forEachExpr(Stretch(*step.block).subspan(step.index + 1), replaceBy(after));
  forEachExpr(loop.body, replaceBy(before));
  replaceBy(before)(loop.condition);
  (*step.block)[step.index] = std::move(stepping);
}

bool mentions(Stretch stretch, const Expr& variable) {
  return countParts(stretch, isNamed(variable.name)) > 0;
}

int countStores(Stretch stretch, const Expr& variable) {
  int count = 0;
  forEachStmt(stretch, [&](const Stmt& stmt) {
    if (const auto* assign = std::get_if<Assign>(&stmt.node)) count += assign->target == variable;
    if (const auto* loop = std::get_if<For>(&stmt.node)) count += loop->counter == variable;
  });
  return count;
}

std::optional<size_t> initialisationOf(Block& block, size_t index, const Expr& variable) {
  size_t found = index;
  while (found > 0 && !mentions({&block[found - 1], 1}, variable)) --found;
  const auto* assign = found > 0 ? std::get_if<Assign>(&block[found - 1].node) : nullptr;
  if (!assign || assign->target != variable) return std::nullopt;
  const Stretch between = Stretch(block).subspan(found, index - found);
  const bool mayShareMemory = anyOf(assign->value, isLoad) && countParts(between, isLoad) > 0;
  if (mayShareMemory || usesAny(assign->value, namesStored(between))) return std::nullopt;
  return found - 1;
}

void keepStart(Block& block, size_t& index, const Expr& variable, const Expr& start) {
  const std::optional<size_t> set = initialisationOf(block, index, variable);
  const size_t where = set.value_or(index);
  const Assign copy{
      start, set ? std::exchange(std::get<Assign>(block[*set].node).value, start) : variable};
  const int line = block[where].line;
  block.insert(positionIn(block, where), {{Declare{start.name, start.type}, line}, {copy, line}});
  index += 2;
}

}  // namespace lw
