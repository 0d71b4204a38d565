#include "frontend/body/counters.h"

#include <algorithm>

#include "frontend/body/emitter.h"
#include "frontend/body/simplify.h"

namespace lw {
namespace {

using Names = std::set<std::string>;

/// `variable += amount`, modulo the size of the variable's type.
struct Step {
  Expr variable;
  Expr amount;         ///< An I64.
  bool wraps = false;  ///< The sum is unsigned.
};

std::optional<Step> stepOf(const Stmt& stmt) {
  const auto* assign = std::get_if<Assign>(&stmt.node);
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
  return Step{target, std::move(amount), isUnsigned(sum.type)};
}

bool mentions(Stretch stretch, const Expr& variable) {
  return countParts(stretch, isNamed(variable.name)) > 0;
}

/// Whether body[index] is the only statement that stores to the variable.
bool isOnlyStore(Block& body, size_t index, const Expr& variable) {
  return !namesStored(Stretch(body).first(index)).contains(variable.name) &&
         !namesStored(Stretch(body).subspan(index + 1)).contains(variable.name) &&
         !namesDeclared(body).contains(variable.name);
}

/// The assignment that gives a variable its value before block[index], if it could be moved there.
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

std::optional<Step> takeFinalStep(For& loop) {
  for (size_t i = loop.body.size(); i-- > 0;) {
    std::optional<Step> step = stepOf(loop.body[i]);
    if (!step || step->amount.op != Op::Constant || step->amount.bits == 0 ||
        !contains(loop.condition, step->variable) || !isOnlyStore(loop.body, i, step->variable) ||
        mentions(Stretch(loop.body).subspan(i + 1), step->variable))
      continue;
    loop.body.erase(loop.body.begin() + i);
    return step;
  }
  return std::nullopt;
}

/// Returns where the loop at block[index] is afterwards.
size_t adoptCounter(Block& block, size_t index) {
  auto& loop = std::get<For>(block[index].node);
  const std::optional<Step> step = takeFinalStep(loop);
  if (!step) return index;
  // C++20 reads `it != end` as `!(it == end)`.
  if (loop.condition.op == Op::Not && loop.condition[0].op == Op::Equal)
    loop.condition = make(Op::NotEqual, loop.condition[0].operands);
  const Expr& counter = step->variable;
  loop.counter = loop.first = counter;
  loop.step = step->amount.bits;
  loop.declares = false;

  const std::optional<size_t> start = initialisationOf(block, index, counter);
  if (!start) return index;
  loop.first = std::get<Assign>(block[*start].node).value;
  const size_t declared = std::ranges::find_if(block,
                                               [&](const Stmt& stmt) {
                                                 const auto* declare =
                                                     std::get_if<Declare>(&stmt.node);
                                                 return declare && declare->name == counter.name;
                                               }) -
                          block.begin();
  const bool declares = declared < *start && !contains(loop.first, counter) &&
                        !mentions(Stretch(block).first(*start), counter) &&
                        !mentions(Stretch(block).subspan(index + 1), counter);
  loop.declares = declares;
  block.erase(block.begin() + *start);
  if (declares) block.erase(block.begin() + declared);
  return index - (declares ? 2 : 1);
}

class Inductions {
 public:
  Names closed;

  void close(Block& block) {
    for (size_t i = 0; i < block.size(); ++i) {
      for (Block* inner : innerBlocks(block[i])) close(*inner);
      // Threads may each run a part of a loop under OpenMP, with variables of their own.
      const auto* loop = std::get_if<For>(&block[i].node);
      if (!loop || loop->sharing) continue;
      while (closeOne(block, i)) {
      }
    }
  }

 private:
  /// Whether the value is the same throughout the loop, and safe to compute before it.
  static bool isInvariant(const Expr& expr, Stmt& loop) {
    return !usesAny(expr, namesStored({&loop, 1})) && !usesAny(expr, namesDeclared({&loop, 1})) &&
           !anyOf(expr, isLoad) && !mayFail(expr);
  }

  static std::optional<Expr> tripCount(Stmt& stmt) {
    const For& loop = std::get<For>(stmt.node);
    const Expr& test = loop.condition;
    if (loop.step != 1 || test.op != Op::Less || test[0] != loop.counter ||
        !isInvariant(test[1], stmt))
      return std::nullopt;
    const Expr count = wide(Op::Subtract, test[1], loop.first);
    if (loop.first.op == Op::Constant && test[1].op == Op::Constant && loop.first.bits >= 0 &&
        count.bits > 0)
      return count;
    return make(Op::Select, {make(Op::Less, {loop.first, test[1]}), count, integer(0)});
  }

  static Expr after(const Expr& turns, const Step& step, const Expr& start) {
    const Type type = step.wraps ? Type::U64 : Type::I64;
    const Expr total = make(Op::Multiply, {cast(type, turns), cast(type, step.amount)});
    return simplify(cast(start.type, make(Op::Add, {cast(type, start), total})));
  }

  /// Closes one variable of the loop at block[index], which it keeps `index` pointing to.
  bool closeOne(Block& block, size_t& index) {
    auto& loop = std::get<For>(block[index].node);
    const std::optional<Expr> trips = tripCount(block[index]);
    // The counter tells the turns only if it does not wrap around.
    const bool mayWrap = !trips && loop.counter.type != Type::I32 && bytesOf(loop.counter.type) < 8;
    if (std::abs(loop.step) != 1 || mayWrap || !isInvariant(loop.first, block[index])) return false;
    for (size_t i = 0; i < loop.body.size(); ++i) {
      const std::optional<Step> step = stepOf(loop.body[i]);
      // A variable that nothing else reads is a sum.
      if (!step || !isInvariant(step->amount, block[index]) ||
          !isOnlyStore(loop.body, i, step->variable) ||
          countParts({&block[index], 1}, isNamed(step->variable.name)) == 2)
        continue;
      closed.insert(step->variable.name);
      if (trips) {
        substitute(loop, i, *step, step->variable);
        loop.body.erase(loop.body.begin() + i);
        const Assign total{step->variable, after(*trips, *step, step->variable)};
        block.insert(block.begin() + index + 1, {total, block[index].line});
      } else {
        const Expr start = keepStart(block, index, step->variable);
        substitute(std::get<For>(block[index].node), i, *step, start);
      }
      return true;
    }
    return false;
  }

  /// A new variable for the value that `induction` has before the loop.
  Expr keepStart(Block& block, size_t& index, const Expr& induction) {
    Expr start = variable(Emitter::incidentalName("start", --starts_), induction.type);
    const std::optional<size_t> set = initialisationOf(block, index, induction);
    const size_t where = set.value_or(index);
    const Assign copy{
        start, set ? std::exchange(std::get<Assign>(block[*set].node).value, start) : induction};
    const int line = block[where].line;
    block.insert(block.begin() + where, {{Declare{start.name, start.type}, line}, {copy, line}});
    index += 2;
    return start;
  }

  /// Replaces the variable in all of the loop but its step, which is body[index].
  static void substitute(For& loop, size_t index, const Step& step, const Expr& start) {
    const Expr turns = loop.step == 1 ? wide(Op::Subtract, loop.counter, loop.first)
                                      : wide(Op::Subtract, loop.first, loop.counter);
    const auto replaceAfter = [&](const Expr& count) {
      return [&step, value = after(count, step, start)](Expr& expr) {
        if (contains(expr, step.variable)) expr = simplify(replaced(expr, step.variable, value));
      };
    };
    replaceAfter(turns)(loop.condition);
    forEachExpr(Stretch(loop.body).first(index), replaceAfter(turns));
    forEachExpr(Stretch(loop.body).subspan(index + 1),
                replaceAfter(wide(Op::Add, turns, integer(1))));
  }

  int starts_ = 0;  ///< Counts down, as the Emitter's numbers are positive.
};

}  // namespace

void findCounters(Block& block) {
  for (size_t i = 0; i < block.size(); ++i) {
    for (Block* inner : innerBlocks(block[i])) findCounters(*inner);
    const auto* loop = std::get_if<For>(&block[i].node);
    if (loop && Emitter::countsTurns(*loop)) i = adoptCounter(block, i);
  }
}

Names closeInductions(Block& block) {
  Inductions inductions;
  inductions.close(block);
  return std::move(inductions.closed);
}

}  // namespace lw
