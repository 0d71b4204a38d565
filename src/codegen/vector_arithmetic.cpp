#include <fmt/format.h>

#include <algorithm>

#include "analysis/extremes.h"
#include "codegen/vector_text.h"
#include "ir/math.h"

namespace lw {
namespace {

Expr constantOf(int value, Type type) {
  return isFloat(type) ? real(value, type) : integer(value, type);
}

bool isTwo(const Expr& expr) {
  if (expr.op == Op::Cast && isFloat(expr.type)) return isTwo(expr[0]);
  return expr == constantOf(2, expr.type);
}

}  // namespace

Vector VectorText::valueOf(const Expr& expr) {
  if (!varies(expr)) return values_.splat(expr.type, scalar_(expr));
  if (mayOverflow(expr)) {
    std::vector<Expr> operands = expr.operands;
    for (Expr& operand : operands) operand = cast(integerType(bytesOf(expr.type), false), operand);
    return valueOf(cast(expr.type, make(expr.op, std::move(operands))));
  }
  switch (expr.op) {
    case Op::Variable: return {expr.type, {expr.name}};
    case Op::Load: return loaded(expr);
    case Op::Index:
      return values_.infix(values_.ramp(Type::I64, expr.index.coefficient(kLane)), "+",
                           operandOf(inLane(expr, 0)));
    case Op::Indirect: return valueOf(expr[0]);
    case Op::Cast: return conversion(expr);
    case Op::Negate:
    case Op::Complement: return values_.prefix(symbolOf(expr.op), valueOf(expr[0]));
    case Op::Divide:
    case Op::Remainder: return division(expr);
    case Op::ShiftLeft:
    case Op::ShiftRight: return shift(expr);
    case Op::Add:
    case Op::Subtract:
    case Op::Multiply:
    case Op::BitAnd:
    case Op::BitOr:
    case Op::BitXor: {
      const Vector a = operandOf(expr[0]), b = operandOf(expr[1]);
      return values_.infix(a, symbolOf(expr.op), b);
    }
    case Op::Min:
    case Op::Max:
      return values_.apply(symbolOf(expr.op), expr.type, {valueOf(expr[0]), valueOf(expr[1])});
    case Op::Select: return selection(expr);
    case Op::Call: return mathCall(expr);
    case Op::FloorDivide: return laneByLane(expr);
    default: return values_.prefix("-", values_.convert(maskOf(expr), expr.type));
  }
}

/// An operator spreads a scalar of the elements' type over the lanes.
Vector VectorText::operandOf(const Expr& expr) {
  if (varies(expr)) return valueOf(expr);
  return values_.build(expr.type, [&](int) {
    if (isFloat(expr.type) || expr.op == Op::Cast) return scalar_.operand(expr);
    return fmt::format("({}){}", cName(expr.type), scalar_.operand(expr));
  });
}

Vector VectorText::orWhenIdle(const Expr& expr, int harmless) {
  Vector value = valueOf(expr);
  if (!activity_.mask) return value;
  return values_.blend(*activity_.mask, value, valueOf(constantOf(harmless, expr.type)));
}

Vector VectorText::conversion(const Expr& expr) {
  const Expr& from = expr[0];
  if (from.op == Op::Index && !isFloat(expr.type) && bytesOf(expr.type) <= 4) {
    // Counted in 32 bits from the start.
    const auto step = static_cast<int32_t>(from.index.coefficient(kLane));
    Vector steps = values_.ramp(Type::U32, step >= 0 && step < (1 << 24) ? step : 1);
    if (step < 0 || step >= (1 << 24))
      steps = values_.infix(steps, "*", operandOf(cast(Type::U32, integer(step))));
    return values_.convert(values_.infix(steps, "+", operandOf(cast(Type::U32, inLane(from, 0)))),
                           expr.type);
  }
  // C says nothing of a float that the integer cannot hold, and Clang makes use of that.
  const bool truncates = isFloat(from.type) && !isFloat(expr.type);
  return values_.convert(truncates ? orWhenIdle(from, 0) : valueOf(from), expr.type);
}

Vector VectorText::division(const Expr& expr) {
  const Vector dividend = operandOf(expr[0]);
  const bool isPlain =
      isFloat(expr.type) ? !varies(expr[1]) : expr[1].op == Op::Constant && expr[1].bits > 0;
  const Vector divisor = isPlain ? operandOf(expr[1]) : orWhenIdle(expr[1], 1);
  if (isPlain || expr.type != Type::I32) return values_.infix(dividend, symbolOf(expr.op), divisor);
  // Few processors divide vectors of integers, but a double holds enough of the quotient. The half
  // keeps it clear of whole numbers, in case the compiler multiplies by a reciprocal.
  const Vector a = values_.named(varies(expr[0]) ? dividend : valueOf(expr[0])),
               b = values_.named(divisor);
  const Vector wide = values_.named(values_.convert(a, Type::F64));
  const Vector nudged = values_.infix(wide, "+", withSignOf(valueOf(real(0.5, Type::F64)), wide));
  Vector quotient =
      values_.convert(values_.infix(nudged, "/", values_.convert(b, Type::F64)), Type::I32);
  for (size_t p = 0; p < quotient.parts.size(); ++p)
    quotient.parts[p] =
        fmt::format("LW_QUOTIENT({}, {}, {})", a.parts[p], b.parts[p], quotient.parts[p]);
  return expr.op == Op::Divide ? quotient : values_.infix(a, "-", values_.infix(quotient, "*", b));
}

/// An idle lane may have any count, so counts are kept within the type's width.
Vector VectorText::shift(const Expr& expr) {
  Expr count = cast(expr.type, expr[1]);
  if (expr[1].op != Op::Constant)
    count = make(Op::BitAnd, {count, integer(8 * bytesOf(expr.type) - 1, expr.type)});
  const Vector value = valueOf(expr[0]);
  return values_.infix(value, symbolOf(expr.op), operandOf(count));
}

Vector VectorText::mathCall(const Expr& expr) {
  if (expr.name == Shape{expr[0].type}.helper("bits"))
    return values_.reinterpret(valueOf(expr[0]), expr.type);
  // A function of the caller's own, named as a helper of one lane is.
  if (expr.name.starts_with("lw_") && expr.name.ends_with("x1")) {
    std::vector<Vector> arguments;
    arguments.reserve(expr.operands.size());
    for (const Expr& operand : expr.operands) arguments.push_back(valueOf(operand));
    return values_.apply(expr.name.substr(3, expr.name.rfind('_') - 3), expr.type,
                         std::move(arguments));
  }
  if (!hasVectorForm(expr.name, program_.fp == FpMode::Strict)) return laneByLane(expr);
  const std::string function = expr.name.substr(0, expr.name.size() - (expr.type == Type::F32));
  if (findMathFunction(function)->vectorForm < VectorForm::Glibc222)
    return exactCall(function, expr);
  if (function == "pow" && isTwo(expr[1])) {
    const Vector base = values_.named(valueOf(expr[0]));
    return values_.infix(base, "*", base);
  }
  std::vector<Vector> arguments;
  arguments.reserve(expr.operands.size());
  for (const Expr& operand : expr.operands) arguments.push_back(orWhenIdle(operand, 1));
  return values_.named(values_.apply(function, expr.type, std::move(arguments)));
}

Vector VectorText::magnitudeOf(const Vector& x) {
  const Type bits = Shape{x.type}.mask().type;
  return values_.reinterpret(
      values_.infix(values_.reinterpret(x, bits), "&", operandOf(largestOf(bits))), x.type);
}

Vector VectorText::withSignOf(const Vector& x, const Vector& y) {
  const Type bits = Shape{x.type}.mask().type;
  const Vector signs =
      values_.infix(values_.reinterpret(y, bits), "&", operandOf(smallestOf(bits)));
  return values_.reinterpret(values_.infix(values_.reinterpret(magnitudeOf(x), bits), "|", signs),
                             x.type);
}

Vector VectorText::exactCall(const std::string& function, const Expr& expr) {
  const Type type = expr.type;
  if (function == "sqrt") return values_.apply(function, type, {orWhenIdle(expr[0], 1)});
  const Vector a = values_.named(valueOf(expr[0]));
  if (function == "fabs") return magnitudeOf(a);
  if (function == "copysign") return withSignOf(a, valueOf(expr[1]));
  if (function == "fmin" || function == "fmax") {
    const Vector b = values_.named(valueOf(expr[1]));
    return values_.blend(values_.compare(b, "!=", b), a,
                         values_.apply(function.substr(1), type, {b, a}));
  }
  if (function != "round") return values_.apply(function, type, {a});
  const Vector whole = values_.named(values_.apply("trunc", type, {a}));
  const Vector rest = magnitudeOf(values_.infix(a, "-", whole));
  return values_.blend(values_.compare(rest, ">=", valueOf(real(0.5, type))),
                       values_.infix(whole, "+", withSignOf(valueOf(real(1, type)), a)), whole);
}

}  // namespace lw
