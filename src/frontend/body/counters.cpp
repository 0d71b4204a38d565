#include "frontend/body/counters.h"

#include <algorithm>

#include "frontend/body/emitter.h"
#include "frontend/body/simplify.h"
#include "frontend/body/steps.h"

namespace lw {
namespace {

using Names = std::set<std::string>;

For* turningLoop(Stmt& stmt) {
  auto* loop = std::get_if<For>(&stmt.node);
  return loop && Emitter::countsTurns(*loop) ? loop : nullptr;
}

/// Makes `while (n--) body` into `while (n) { n--; body } n--;`.
void testBeforeStep(Block& block, size_t index) {
  auto& loop = std::get<For>(block[index].node);
  Block& body = loop.body;
  if (body.size() != 4 || !Emitter::isJumpTest(loop.condition)) return;
  const auto *old = std::get_if<Assign>(&body[1].node), *step = std::get_if<Assign>(&body[2].node);
  auto* test = std::get_if<If>(&body[3].node);
  const Expr flag = loop.condition[0];
  if (!old || !step || !test || !namesDeclared({&body[0], 1}).contains(old->target.name) ||
      old->value != step->target || step->target.op != Op::Variable ||
      contains(test->condition, step->target) || mentions(test->otherwise, old->target) ||
      contains(step->value, old->target) || test->then.size() != 1 ||
      !namesStored(test->then).contains(flag.name) ||
      !std::holds_alternative<Assign>(test->then[0].node) || countStores(body, flag) != 1)
    return;
  // The flag must be the loop's own, which nothing after it reads.
  if (!namesDeclared(block).contains(flag.name) ||
      mentions(Stretch(block).subspan(index + 1), flag))
    return;
  const Stmt stepping = body[2];
  loop.condition = simplify(make(Op::Not, {replaced(test->condition, old->target, old->value)}));
  body = Block(std::move(test->otherwise));
  body.insert(body.begin(), stepping);
  block.insert(positionIn(block, index + 1), stepping);
}

std::optional<Increment> countingStep(For& loop) {
  for (const Increment& step : stepsOf(loop))
    if (step.isConstant() && contains(loop.condition, step.variable)) return step;
  return std::nullopt;
}

/// Whether the value is the same throughout the loop, and safe to compute before it.
bool isInvariant(const Expr& expr, Stmt& loop) {
  return !usesAny(expr, namesStored({&loop, 1})) && !usesAny(expr, namesDeclared({&loop, 1})) &&
         !anyOf(expr, isLoad) && !mayFail(expr);
}

std::optional<Expr> tripCount(Stmt& stmt) {
  const For& loop = std::get<For>(stmt.node);
  const Expr& test = loop.condition;
  if (loop.step != 1 || test.op != Op::Less || test[0] != loop.counter ||
      !isInvariant(test[1], stmt))
    return std::nullopt;
  Expr count = wide(Op::Subtract, test[1], loop.first);
  if (loop.first.op == Op::Constant && test[1].op == Op::Constant && loop.first.bits >= 0 &&
      count.bits > 0)
    return count;
  return make(Op::Select, {make(Op::Less, {loop.first, test[1]}), count, integer(0)});
}

/// Of `for (i = start; i < n; i += amount)` and the like. If the amount led away from the bound,
/// the loop would never end, or `i` would overflow.
std::optional<Expr> stridedTripCount(Stmt& stmt, const Increment& step, const Expr& start) {
  const Expr& test = std::get<For>(stmt.node).condition;
  if (test.op < Op::Less || test.op > Op::GreaterEqual || test[0] != step.variable || step.wraps ||
      step.amount.op == Op::Constant || isUnsigned(start.type) || !isInvariant(test[1], stmt))
    return std::nullopt;
  // A sum that is wider than the variable is cut short, and does not overflow.
  if (std::get<Assign>((*step.block)[step.index].node).value.op == Op::Cast) return std::nullopt;
  const bool rises = test.op <= Op::LessEqual;
  const Expr gap = integer(test.op == Op::Less || test.op == Op::Greater ? 1 : 0);
  const Expr room =
      wide(Op::Subtract,
           rises ? wide(Op::Subtract, test[1], start) : wide(Op::Subtract, start, test[1]), gap);
  const Expr stride = rises ? step.amount : wide(Op::Subtract, integer(0), step.amount);
  return make(Op::Select, {make(test.op, {start, test[1]}),
                           wide(Op::Add, wide(Op::Divide, room, stride), integer(1)), integer(0)});
}

class Counters {
 public:
  explicit Counters(Region& region) : region_(region) {}

  Names run() && {
    noteReads(region_.body, {});
    count(region_.body);
    close(region_.body);
    return std::move(replaced_);
  }

 private:
  void noteReads(Block& block, const Names& counters) {
    for (size_t i = 0; i < block.size(); ++i) {
      Names inside = counters;
      if (turningLoop(block[i])) {
        testBeforeStep(block, i);
        if (const auto step = countingStep(*turningLoop(block[i])))
          inside.insert(step->variable.name);
      }
      const auto* assign = std::get_if<Assign>(&block[i].node);
      for (const Expr* expr : ownExprs(block[i])) {
        if (assign && expr == &assign->target && expr->op == Op::Variable) continue;
        forEach(*expr, [&](const Expr& e) {
          if (!inside.contains(e.name)) readOutsideLoops_.insert(e.name);
        });
      }
      for (Block* inner : innerBlocks(block[i])) noteReads(*inner, inside);
    }
  }

  void count(Block& block) {
    for (size_t i = 0; i < block.size(); ++i) {
      for (Block* inner : innerBlocks(block[i])) count(*inner);
      For* loop = turningLoop(block[i]);
      const std::optional<Increment> step = loop ? countingStep(*loop) : std::nullopt;
      if (!step) continue;
      // C++20 reads `it != end` as `!(it == end)`.
      if (loop->condition.op == Op::Not && loop->condition[0].op == Op::Equal)
        loop->condition = make(Op::NotEqual, loop->condition[0].operands);
      const bool isLast = step->block == &loop->body &&
                          !mentions(Stretch(loop->body).subspan(step->index + 1), step->variable);
      if (isLast && !readOutsideLoops_.contains(step->variable.name))
        adopt(block, i, *step);
      else if (!loop->sharing)
        mirror(block, i, *step);
    }
  }

  // These take the loop at block[index], and keep `index` pointing to it.

  /// Makes the variable the loop's counter.
  static void adopt(Block& block, size_t& index, const Increment& step) {
    auto& loop = std::get<For>(block[index].node);
    const Expr& counter = step.variable;
    loop.body.erase(positionIn(loop.body, step.index));
    loop.counter = loop.first = counter;
    loop.step = step.amount.bits;
    loop.declares = false;

    const std::optional<size_t> start = initialisationOf(block, index, counter);
    if (!start) return;
    loop.first = std::get<Assign>(block[*start].node).value;
    const auto isItsDeclaration = [&](const Stmt& stmt) {
      const auto* declare = std::get_if<Declare>(&stmt.node);
      return declare && declare->name == counter.name;
    };
    const bool declares = std::ranges::any_of(block, isItsDeclaration) &&
                          !contains(loop.first, counter) &&
                          !mentions(Stretch(block).first(*start), counter) &&
                          !mentions(Stretch(block).subspan(index + 1), counter);
    loop.declares = declares;
    block.erase(positionIn(block, *start));
    index -= 1 + (declares ? std::erase_if(block, isItsDeclaration) : 0);
  }

  /// Gives the loop a new counter that has the variable's values.
  void mirror(Block& block, size_t& index, const Increment& step) {
    auto& loop = std::get<For>(block[index].node);
    const std::string wanted = Emitter::wantedName(step.variable.name);
    loop.counter = fresh(wanted.empty() ? step.variable.name : wanted, step.variable.type);
    loop.first = fresh("start", step.variable.type);
    loop.step = step.amount.bits;
    replaceStepped(loop, step, loop.counter, step.after(integer(1), loop.counter));
    replaced_.insert(step.variable.name);
    keepStart(block, index, step.variable, Expr(loop.first));
  }

  void close(Block& block) {
    for (size_t i = 0; i < block.size(); ++i) {
      for (Block* inner : innerBlocks(block[i])) close(*inner);
      // Threads may each run a part of a loop under OpenMP, with variables of their own.
      const auto* loop = std::get_if<For>(&block[i].node);
      for (bool hasClosed = loop && !loop->sharing; hasClosed;) hasClosed = closeOne(block, i);
    }
  }

  /// Has the loop compute one of the variables that it steps from its counter.
  bool closeOne(Block& block, size_t& index) {
    Stmt& stmt = block[index];
    auto& loop = std::get<For>(stmt.node);
    const std::optional<Expr> trips = tripCount(stmt);
    // The counter tells the turns only if it does not wrap around.
    const bool mayWrap = !trips && loop.counter.type != Type::I32 && bytesOf(loop.counter.type) < 8;
    if (std::abs(loop.step) != 1 || mayWrap || !isInvariant(loop.first, stmt)) return false;
    const std::vector<Increment> steps = stepsOf(loop);
    // A variable that nothing else reads is a sum.
    const auto step = std::ranges::find_if(steps, [&](const Increment& s) {
      return isInvariant(s.amount, stmt) && countParts({&stmt, 1}, isNamed(s.variable.name)) > 2;
    });
    if (step == steps.end()) return false;

    replaced_.insert(step->variable.name);
    const Expr start = trips ? step->variable : fresh("start", step->variable.type);
    if (Emitter::countsTurns(loop) && !region_.signedWraps)
      if (const std::optional<Expr> count = stridedTripCount(stmt, *step, start))
        loop.condition = make(Op::Less, {loop.counter, *count});
    const Expr turns = loop.step == 1 ? wide(Op::Subtract, loop.counter, loop.first)
                                      : wide(Op::Subtract, loop.first, loop.counter);
    // `start` may be the variable itself, so it is put in last.
    const Expr standIn = fresh("start", start.type);
    replaceStepped(loop, *step, step->after(turns, standIn),
                   step->after(wide(Op::Add, turns, integer(1)), standIn));
    forEachExpr({&stmt, 1}, [&](Expr& expr) { expr = replaced(expr, standIn, start); });
    if (trips) {
      loop.body.erase(positionIn(loop.body, step->index));
      block.insert(positionIn(block, index + 1),
                   {Assign{start, step->after(*trips, start)}, block[index].line});
    } else {
      keepStart(block, index, step->variable, start);
    }
    return true;
  }

  Expr fresh(const std::string& wanted, Type type) {
    return variable(Emitter::incidentalName(wanted, --names_), type);
  }

  Region& region_;
  Names readOutsideLoops_, replaced_;
  int names_ = 0;  ///< Counts down, as the Emitter's numbers are positive.
};

}  // namespace

Names findCounters(Region& region) { return Counters(region).run(); }

}  // namespace lw
