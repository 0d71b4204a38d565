#include "analysis/reductions.h"

#include <algorithm>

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

void findReduction(Statement& statement) {
  const Op op = statement.value.op == Op::Subtract ? Op::Add : statement.value.op;
  if (op != Op::Add && op != Op::Multiply && op != Op::BitAnd && op != Op::BitOr &&
      op != Op::BitXor)
    return;
  const auto readsTarget = [&](const Expr& expr) { return contains(expr, statement.target); };
  if (statement.guard && readsTarget(*statement.guard)) return;
  if (statement.value.op == op && statement.value[0] == statement.target &&
      !readsTarget(statement.value[1])) {
    statement.reduction = op;
    return;
  }
  std::vector<Expr> terms = operandsOfChain(statement.value, op);
  const auto old = std::ranges::find(terms, statement.target);
  if (old == terms.end()) return;
  terms.erase(old);
  if (std::ranges::any_of(terms, readsTarget)) return;
  statement.value = make(op, {statement.target, chain(op, terms)});
  statement.reduction = op;
}

}  // namespace

void findReductions(Model& model) {
  for (Statement& statement : model.statements) {
    const bool mayRegroup = model.fp != FpMode::Strict || !isFloat(statement.target.type);
    if (mayRegroup && revisitsTarget(statement)) findReduction(statement);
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

Expr identityOf(Op op, Type type) {
  if (isFloat(type)) return real(op == Op::Add ? -0.0 : 1.0, type);
  if (op == Op::BitAnd) return make(Op::Complement, {integer(0, type)});
  return integer(op == Op::Multiply ? 1 : 0, type);
}

}  // namespace lw
