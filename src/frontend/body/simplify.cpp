#include "frontend/body/simplify.h"

#include "frontend/body/walk.h"

namespace lw {
namespace {

bool isInteger(const Expr& expr) { return expr.op == Op::Constant && !isFloat(expr.type); }
bool isInteger(const Expr& expr, int64_t value) { return isInteger(expr) && expr.bits == value; }

bool isTruth(const Expr& expr) {
  return isComparison(expr.op) || expr.op == Op::Not || expr.op == Op::And || expr.op == Op::Or;
}

/// Whether this is a cast of an integer that keeps its value.
bool isWidening(const Expr& expr) {
  return expr.op == Op::Cast && !isFloat(expr.type) && !isFloat(expr[0].type) &&
         bytesOf(expr.type) > bytesOf(expr[0].type) &&
         (isUnsigned(expr[0].type) || !isUnsigned(expr.type));
}

Expr simplifyTop(Expr expr);

Expr simplifyCast(Expr expr) {
  const Expr& operand = expr[0];
  if (isFloat(expr.type) || isFloat(operand.type)) return expr;
  if (isInteger(operand)) return wrapped(operand.bits, expr.type);
  if (operand.op != Op::Cast || isFloat(operand[0].type)) return expr;
  return isWidening(operand) || bytesOf(operand.type) >= bytesOf(expr.type)
             ? cast(expr.type, operand[0])
             : expr;
}

Expr simplifyArithmetic(const Expr& expr) {
  if (isInteger(expr[0]) && isInteger(expr[1])) {
    const uint64_t a = expr[0].bits, b = expr[1].bits;
    return wrapped(expr.op == Op::Add ? a + b : expr.op == Op::Subtract ? a - b : a * b, expr.type);
  }
  const int64_t neutral = expr.op == Op::Multiply ? 1 : 0;
  if (isInteger(expr[1], neutral)) return expr[0];
  return isInteger(expr[0], neutral) && expr.op != Op::Subtract ? expr[1] : expr;
}

Expr simplifySelect(Expr expr) {
  const Expr& test = expr[0];
  if (isInteger(test)) return expr[test.bits != 0 ? 1 : 2];
  if (test.op == Op::Not) return simplifyTop(make(Op::Select, {test[0], expr[2], expr[1]}));
  if (expr[1] == expr[2] && !anyOf(test, setsErrno)) return expr[1];
  if (isTruth(test) && (contains(expr[1], test) || contains(expr[2], test)))
    return simplify(make(Op::Select, {test, replaced(expr[1], test, truthValue(true)),
                                      replaced(expr[2], test, truthValue(false))}));
  if (expr.type != Type::I32) return expr;
  if (isInteger(expr[1], 1) && isInteger(expr[2], 0)) return isNonZero(test);
  if (isInteger(expr[1], 0) && isInteger(expr[2], 1)) return make(Op::Not, {test});
  return expr;
}

/// `(c ? 0 : 1) == 0` is `c`.
Expr simplifyEqual(Expr expr) {
  if (!isInteger(expr[1])) return expr;
  const Expr& left = expr[0];
  if (isInteger(left)) return truthValue(left.bits == expr[1].bits);
  if (isTruth(left) && isInteger(expr[1], 1)) return left;
  if (isTruth(left) && isInteger(expr[1], 0)) return simplifyTop(make(Op::Not, {left}));
  if (left.op != Op::Select || !(isInteger(left[1]) || isInteger(left[2]))) return expr;
  const auto arm = [&](size_t i) { return simplifyTop(make(Op::Equal, {left[i], expr[1]})); };
  return simplifyTop(make(Op::Select, {left[0], arm(1), arm(2)}));
}

Expr simplifyLogic(Expr expr) {
  const auto decides = [&](const Expr& side) { return (side.bits != 0) == (expr.op == Op::Or); };
  if (isInteger(expr[0])) return decides(expr[0]) ? isNonZero(expr[0]) : isNonZero(expr[1]);
  return isInteger(expr[1]) && !decides(expr[1]) ? isNonZero(expr[0]) : expr;
}

/// The operands are simple already.
Expr simplifyTop(Expr expr) {
  switch (expr.op) {
    case Op::Load:
      for (Expr& subscript : expr.operands)
        if (isWidening(subscript)) subscript = Expr(subscript[0]);
      return expr;
    case Op::Cast: return simplifyCast(std::move(expr));
    case Op::Add:
    case Op::Subtract:
    case Op::Multiply: return simplifyArithmetic(expr);
    case Op::Select: return simplifySelect(std::move(expr));
    case Op::Equal: return simplifyEqual(std::move(expr));
    case Op::And:
    case Op::Or: return simplifyLogic(std::move(expr));
    case Op::Not:
      if (isInteger(expr[0])) return truthValue(expr[0].bits == 0);
      return expr[0].op == Op::Not ? isNonZero(expr[0][0]) : expr;
    default: return expr;
  }
}

}  // namespace

Expr simplify(const Expr& expr) {
  Expr result{expr.op, expr.type, {}, expr.name, expr.bits};
  result.operands.reserve(expr.operands.size());
  for (const Expr& operand : expr.operands) result.operands.push_back(simplify(operand));
  return simplifyTop(std::move(result));
}

Expr wrapped(uint64_t bits, Type type) {
  const int unused = 64 - 8 * bytesOf(type);
  bits <<= unused;
  return integer(isUnsigned(type) ? static_cast<int64_t>(bits >> unused)
                                  : static_cast<int64_t>(bits) >> unused,
                 type);
}

Expr isNonZero(Expr value) {
  if (isTruth(value)) return value;
  if (isInteger(value)) return truthValue(value.bits != 0);
  const Type type = bytesOf(value.type) < 4 ? Type::I32 : value.type;
  return make(Op::NotEqual, {cast(type, std::move(value)), zeroOf(type)});
}

Expr wide(Op op, Expr a, Expr b) {
  return simplify(make(op, {cast(Type::I64, std::move(a)), cast(Type::I64, std::move(b))}));
}

}  // namespace lw
