#include "analysis/flags.h"

#include <algorithm>

#include "analysis/extremes.h"
#include "analysis/parameters.h"
#include "analysis/subscripts.h"

namespace lw {
namespace {

bool isZero(const Expr& expr) { return expr.op == Op::Constant && expr.bits == 0; }

/// Whether it is 0 or 1.
bool isTruthValue(const Expr& expr) {
  if (expr.op == Op::Cast) return isTruthValue(expr[0]);
  if (expr.op == Op::Constant) return expr.bits == 0 || (expr.bits == 1 && !isFloat(expr.type));
  return isComparison(expr.op) || expr.op == Op::Not || expr.op == Op::And || expr.op == Op::Or;
}

/// Without the steps around it that keep a zero zero, and anything else not.
Expr testedBy(const Expr& expr) {
  if (expr.op == Op::NotEqual && isZero(expr[1])) return testedBy(expr[0]);
  if (expr.op == Op::Not && expr[0].op == Op::Not) return testedBy(expr[0][0]);
  if (expr.op != Op::Cast || isFloat(expr[0].type)) return expr;
  const bool keepsTruth = isTruthValue(expr[0]) || bytesOf(expr.type) >= bytesOf(expr[0].type);
  return keepsTruth ? testedBy(expr[0]) : expr;
}

/// Whether the term may be worked out even after the flag has been settled.
bool isSafeToEvaluate(const Model& model, const Statement& statement, const Expr& term) {
  const auto isMadeAnyway = [&](const Expr& load) {
    return !isIndirect(load) && std::ranges::any_of(model.statements, [&](const Statement& other) {
      return other.loops == statement.loops && other.domain == statement.domain &&
             std::ranges::count(certainAccessesOf(other), load) > 0;
    });
  };
  return isAssertedReduction(model, statement) ||
         (!mayTrap(term) && std::ranges::all_of(loadsOf(term), isMadeAnyway));
}

}  // namespace

bool findFlag(Model& model, Statement& statement) {
  const Expr target = statement.target, joined = testedBy(statement.value);
  const Buffer::Kind kind = model.buffers.at(target.name).kind;
  const bool shortCircuits = joined.op == Op::And || joined.op == Op::Or;
  if ((!shortCircuits && joined.op != Op::BitOr) || isFloat(target.type) ||
      kind == Buffer::Kind::Array)
    return false;
  const bool targetIsFirst = testedBy(joined[0]) == target;
  const Expr& term = joined[targetIsFirst ? 1 : 0];
  const auto keepsItBoolean = [&](const Statement& other) {
    return other.target.name != target.name || isTruthValue(other.value) ||
           ((other.reduction == Op::BitAnd || other.reduction == Op::BitOr) &&
            isTruthValue(other.value[1]));
  };
  if ((!targetIsFirst && testedBy(joined[1]) != target) || contains(term, target) ||
      (statement.guard && contains(*statement.guard, target)) ||
      !std::ranges::all_of(model.statements, keepsItBoolean) ||
      (shortCircuits && targetIsFirst && !isSafeToEvaluate(model, statement, term)))
    return false;

  if (kind == Buffer::Kind::Scalar)
    assume(model, make(Op::LessEqual, {cast(Type::U64, variable(target.name, target.type)),
                                       integer(1, Type::U64)}));
  const Expr truth = isTruthValue(term) ? term : make(Op::Not, {make(Op::Not, {term})});
  statement.reduction = joined.op == Op::And ? Op::BitAnd : Op::BitOr;
  statement.value = make(*statement.reduction, {target, cast(target.type, truth)});
  return true;
}

}  // namespace lw
