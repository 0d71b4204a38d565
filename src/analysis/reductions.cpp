#include "analysis/reductions.h"

#include <algorithm>
#include <limits>

#include "analysis/extremes.h"
#include "analysis/flags.h"

namespace lw {
namespace {

/// Whether several instances may write one element.
bool revisitsTarget(const Statement& statement) {
  const auto isMoving = [&](const Expr& subscript) {
    return std::ranges::any_of(statement.iterators,
                               [&](const std::string& name) { return subscript.index.uses(name); });
  };
  const size_t moving = std::ranges::count_if(statement.target.operands, isMoving);
  return moving < statement.iterators.size() ||
         std::ranges::any_of(
             statement.iterators,
             [&](const std::string& name) { return !usesIndex(statement.target, name); });
}

/// What a chain of `op` joins to `target`, each with its own parentheses; nothing if it is not such
/// a chain.
std::optional<std::vector<Expr>> termsBeside(const Expr& target, const Expr& expr, Op op) {
  if (expr == target) return std::vector<Expr>();
  const bool subtracts = op == Op::Add && expr.op == Op::Subtract;
  if (expr.op != op && !subtracts) return std::nullopt;
  const size_t side = subtracts || contains(expr[0], target) ? 0 : 1;
  const Expr& term = expr[1 - side];
  std::optional<std::vector<Expr>> terms = termsBeside(target, expr[side], op);
  if (!terms || contains(term, target)) return std::nullopt;
  terms->push_back(subtracts ? make(Op::Negate, {term}) : term);
  return terms;
}

/// Whether another statement of the same innermost loop reads the running result.
bool isWatched(const Model& model, const Statement& statement) {
  return std::ranges::any_of(model.statements, [&](const Statement& other) {
    return other.loops == statement.loops && other.target.name != statement.target.name &&
           touches(other, statement.target.name);
  });
}

void findReduction(const Model& model, Statement& statement) {
  const Op op = statement.value.op == Op::Subtract ? Op::Add : statement.value.op;
  if (op != Op::Add && op != Op::Multiply && op != Op::BitAnd && op != Op::BitOr &&
      op != Op::BitXor)
    return;
  if (statement.guard && contains(*statement.guard, statement.target)) return;
  const auto terms = termsBeside(statement.target, statement.value, op);
  if (!terms || (isFloat(statement.target.type) && isWatched(model, statement))) return;
  statement.value = make(op, {statement.target, chain(op, *terms)});
  statement.reduction = op;
}

void recognise(Model& model, Statement& statement) {
  if (!findExtreme(model, statement) && !findFlag(model, statement))
    findReduction(model, statement);
}

/// Under -ffinite-math-only a compiler may make anything of an infinity or a NaN, and the largest
/// number with that sign does as well.
Expr orIfFiniteOnly(const Expr& identity, int sign) {
  if (!isFloat(identity.type)) return identity;
  const double largest = identity.type == Type::F32 ? std::numeric_limits<float>::max()
                                                    : std::numeric_limits<double>::max();
  return make(Op::Select, {variable("__FINITE_MATH_ONLY__", Type::I64),
                           real(sign * largest, identity.type), identity});
}

}  // namespace

void findReductions(Model& model) {
  for (Statement& statement : model.statements) {
    const bool mayRegroup = model.fp != FpMode::Strict || !isFloat(statement.target.type);
    if (mayRegroup && revisitsTarget(statement)) recognise(model, statement);
  }
  // A lone update of an integer may move among those that a loop makes of the same element.
  for (Statement& statement : model.statements) {
    if (statement.reduction || isFloat(statement.target.type)) continue;
    Statement update = statement;
    recognise(model, update);
    const auto isJoined = [&](const Statement& other) {
      return other.reduction == update.reduction && other.target == update.target;
    };
    if (update.reduction && std::ranges::any_of(model.statements, isJoined))
      statement = std::move(update);
  }
}

std::vector<Expr> operandsOfChain(const Expr& expr, Op op) {
  const bool subtracts = op == Op::Add && expr.op == Op::Subtract;
  if (expr.op != op && !subtracts) return {expr};
  std::vector<Expr> operands = operandsOfChain(expr[0], op);
  if (subtracts)
    operands.push_back(make(Op::Negate, {expr[1]}));
  else
    for (Expr& operand : operandsOfChain(expr[1], op)) operands.push_back(std::move(operand));
  return operands;
}

Expr identityOf(const Expr& update) {
  const Type type = update.type;
  switch (update.op) {
    case Op::Min: return orIfFiniteOnly(largestOf(type), 1);
    case Op::Max: return orIfFiniteOnly(smallestOf(type), -1);
    case Op::Call:
      return orIfFiniteOnly(real(std::numeric_limits<double>::quiet_NaN(), type),
                            update.name.starts_with("fmin") ? 1 : -1);
    case Op::BitAnd: return isUnsigned(type) ? largestOf(type) : integer(-1, type);
    case Op::Multiply: return isFloat(type) ? real(1, type) : integer(1, type);
    default: return isFloat(type) ? real(-0.0, type) : integer(0, type);
  }
}

Expr combine(const Expr& update, Expr a, Expr b) {
  return {update.op, update.type, {std::move(a), std::move(b)}, update.name};
}

}  // namespace lw
