#include "triton/lower/arithmetic.h"

#include <array>

namespace lw::triton {
namespace {

using Operands = std::vector<Expr>;

Expr isNan(const Expr& x) { return make(Op::NotEqual, {x, x}); }

Expr equals(const Expr& x, int value) { return make(Op::Equal, {x, number(value, x.type)}); }

Expr quotient(Op op, const Expr& a, const Expr& b) {
  if (b.op == Op::Constant && b.bits > 0) return make(op, {a, b});
  const Expr one = number(1, b.type);
  if (isUnsigned(b.type)) return make(op, {a, make(Op::Max, {b, one})});
  const Expr traps = make(Op::Or, {equals(b, 0), equals(b, -1)});
  Expr result = make(op, {a, make(Op::Select, {traps, one, b})});
  if (op == Op::Remainder) return result;
  return make(Op::Multiply, {result, make(Op::Select, {equals(b, -1), b, one})});
}

/// As in Triton's interpreter and on NVIDIA's GPUs, a count past the width shifts all bits out.
Expr shift(Op op, const Expr& a, const Expr& count, bool keepsSign = false) {
  const int last = 8 * bytesOf(a.type) - 1;
  const Expr zero = number(0, a.type);
  if (count.op != Op::Constant) {
    const Expr fits = make(
        Op::Equal, {make(Op::BitAnd, {count, number(~last, count.type)}), number(0, count.type)});
    Expr shifted = make(op, {a, make(Op::Select, {fits, count, number(last, count.type)})});
    return keepsSign ? shifted : make(Op::Select, {fits, shifted, zero});
  }
  if (count.bits < 0 || count.bits > last)
    return keepsSign ? make(op, {a, number(last, count.type)}) : zero;
  // A product shows the steps of an address.
  if (op == Op::ShiftLeft && count.bits < 15)
    return make(Op::Multiply, {a, number(1 << count.bits, a.type)});
  return make(op, {a, count});
}

/// A float that rounds to any narrower type as `x` would. Rounded to the nearest, it might land on
/// a tie; so if it is not exact, it is the neighbour whose last bit is set.
Expr roundedToOdd(const Expr& x) {
  const Expr wide = cast(Type::F64, x), nearest = cast(Type::F32, wide);
  const Expr size = call("fabs", Type::F64, {wide});
  const Expr nearestSize = call("fabs", Type::F64, {cast(Type::F64, nearest)});
  const Expr bits = reinterpreted(Type::I32, nearest), one = number(1, Type::I32);
  const auto odd = [&](const Expr& value) { return make(Op::BitOr, {value, one}); };
  const Expr ifNotOver = make(Op::Select, {make(Op::Less, {nearestSize, size}), odd(bits), bits});
  return reinterpreted(Type::F32,
                       make(Op::Select, {make(Op::Greater, {nearestSize, size}),
                                         odd(make(Op::Subtract, {bits, one})), ifNotOver}));
}

Expr roundedOnce(const ElementKind& from, const ElementKind& to, const Expr& x) {
  const bool isLost =
      from.held == Type::F64 || (!isFloat(from.held) && from.bits >= 32 && to.name == "bf16");
  return to.rounded(isLost && isFloat(to.held) && to.bits < 32 ? roundedToOdd(x) : x);
}

/// The nearest float, or the one before it if that lies further out than `x`.
Expr roundedTowardsZero(const ElementKind& from, const ElementKind& to, const Expr& x) {
  const Expr nearest = roundedOnce(from, to, x);
  const Expr isOver =
      make(Op::Greater, {*mathOf("abs", {cast(x.type, nearest)}), *mathOf("abs", {x})});
  const Expr bits = reinterpreted(Type::I32, to.encoded(nearest));
  return to.decoded(reinterpreted(to.stored, make(Op::Subtract, {bits, isOver})));
}

Operands withoutSigns(const ElementKind& kind, Operands operands) {
  for (Expr& operand : operands) operand = kind.asUnsigned(operand);
  return operands;
}

Expr integerComparison(int64_t predicate, const ElementKind& kind, const Operands& x) {
  constexpr std::array kOrders = {Op::Less, Op::LessEqual, Op::Greater, Op::GreaterEqual};
  if (predicate < 2) return make(predicate == 0 ? Op::Equal : Op::NotEqual, x);
  const Op op = kOrders.at((predicate - 2) % 4);
  if (predicate >= 6) return make(op, withoutSigns(kind, x));
  return make(op, kind.isTruth() ? Operands{x[1], x[0]} : x);
}

/// The predicates from 8 on hold for a NaN, and each is the opposite of an earlier one.
Expr floatComparison(int64_t predicate, const Operands& x) {
  constexpr std::array kOrdered = {Op::Equal, Op::Greater, Op::GreaterEqual, Op::Less,
                                   Op::LessEqual};
  constexpr std::array kOpposites = {6, 5, 4, 3, 2, 1, 7, 0};
  if (predicate == 0) return number(0, Type::I32);
  if (predicate <= 5) return make(kOrdered.at(predicate - 1), x);
  if (predicate == 6) return make(Op::Or, {make(Op::Less, x), make(Op::Greater, x)});
  if (predicate == 7) return make(Op::Not, {make(Op::Or, {isNan(x[0]), isNan(x[1])})});
  return make(Op::Not, {floatComparison(kOpposites.at(predicate - 8), x)});
}

Expr extremeOrNan(bool greater, const Expr& a, const Expr& b) {
  return make(Op::Select, {isNan(b), b, make(greater ? Op::Max : Op::Min, {a, b})});
}

std::optional<Expr> logicOf(const std::string& name, const Operands& x) {
  if (name == "andi" || name == "muli" || name == "minui") return make(Op::And, x);
  if (name == "ori" || name == "maxui") return make(Op::Or, x);
  if (name != "xori" && name != "addi" && name != "subi") return std::nullopt;
  return x[1] == number(1, Type::I32) ? make(Op::Not, {x[0]}) : make(Op::NotEqual, x);
}

std::optional<Expr> conversionOf(const Operation& operation, const std::string& name,
                                 const ElementKind& from, const ElementKind& to, const Expr& x) {
  const Expr withSign = from.isTruth() ? make(Op::Negate, {x}) : x;
  if (name == "extsi") return converted(to.held, withSign);
  if (name == "extui") return converted(to.held, from.asUnsigned(x));
  if (name == "extf") return cast(to.held, x);
  if (name == "sitofp") return roundedOnce(from, to, withSign);
  if (name == "uitofp") return roundedOnce(from, to, from.asUnsigned(x));
  if (name == "fptoui" && to.bits >= 32)
    return to.rounded(cast(integerType(to.bits / 8, false), x));
  if (name == "fp_to_fp" && operation.attributes.contains("rounding") &&
      operation.number("rounding") == 0)
    return roundedTowardsZero(from, to, x);
  if (name == "trunci" || name == "truncf" || name == "fptosi" || name == "fptoui" ||
      name == "fp_to_fp")
    return roundedOnce(from, to, x);
  if (name == "bitcast") return to.decoded(reinterpreted(to.stored, from.encoded(x)));
  return std::nullopt;
}

/// Operations whose result may need to be wrapped or rounded.
std::optional<Expr> inexactOf(const std::string& name, const ElementKind& kind, const Operands& x) {
  static const std::map<std::string, Op> kOperators = {
      {"addi", Op::Add},    {"subi", Op::Subtract},       {"muli", Op::Multiply},
      {"addf", Op::Add},    {"subf", Op::Subtract},       {"mulf", Op::Multiply},
      {"divf", Op::Divide}, {"precise_divf", Op::Divide}, {"approx_divf", Op::Divide}};
  if (const auto found = kOperators.find(name); found != kOperators.end())
    return make(found->second, x);
  if (name == "divsi") return quotient(Op::Divide, x[0], x[1]);
  if (name == "remsi") return quotient(Op::Remainder, x[0], x[1]);
  if (name == "shli") return shift(Op::ShiftLeft, x[0], x[1]);
  if (name == "shrui") return shift(Op::ShiftRight, kind.asUnsigned(x[0]), x[1]);
  if (name == "remf") return mathOf("fmod", x);
  if (name == "precise_sqrt") return mathOf("sqrt", x);
  if (name == "absi") return mathOf("abs", x);
  if (name != "divui" && name != "remui" && name != "maxui" && name != "minui" && name != "mulhiui")
    return mathOf(name, x);
  const Operands u = withoutSigns(kind, x);
  if (name == "mulhiui") return laneCall("mulhi", u[0].type, u);
  if (name.starts_with('m')) return make(name == "maxui" ? Op::Max : Op::Min, u);
  return quotient(name == "divui" ? Op::Divide : Op::Remainder, u[0], u[1]);
}

std::optional<Expr> exactOf(const Operation& operation, const std::string& name,
                            const ElementKind& kind, const Operands& x) {
  static const std::map<std::string, Op> kOperators = {
      {"andi", Op::BitAnd}, {"ori", Op::BitOr},   {"xori", Op::BitXor},  {"maxsi", Op::Max},
      {"minsi", Op::Min},   {"negf", Op::Negate}, {"select", Op::Select}};
  if (const auto found = kOperators.find(name); found != kOperators.end())
    return make(found->second, x);
  if (name == "shrsi") return shift(Op::ShiftRight, x[0], x[1], true);
  if (name == "absf") return mathOf("abs", x);
  if (name == "cmpi") return integerComparison(operation.number("predicate"), kind, x);
  if (name == "cmpf") return floatComparison(operation.number("predicate"), x);
  if (name == "maxnumf" || name == "minnumf") return extremeNumber(name == "maxnumf", x[0], x[1]);
  if (name == "maximumf" || name == "minimumf") return extremeOrNan(name == "maximumf", x[0], x[1]);
  if (name != "clampf") return std::nullopt;
  const auto extreme = operation.number("propagateNan") != 0
                           ? extremeOrNan
                           : +[](bool greater, const Expr& a, const Expr& b) {
                               return extremeNumber(greater, a, b);
                             };
  return extreme(false, extreme(true, x[0], x[1]), x[2]);
}

}  // namespace

std::optional<Expr> elementOf(const Operation& operation, const ElementKind& from,
                              const ElementKind& to, const Operands& operands) {
  const std::string name = operation.name.substr(operation.name.find('.') + 1);
  if (name == "extern_elementwise") return libdeviceCall(operation.text("symbol"), to, operands);
  std::optional<Expr> result = to.isTruth() ? logicOf(name, operands) : std::nullopt;
  if (!result) result = exactOf(operation, name, from, operands);
  if (!result) result = conversionOf(operation, name, from, to, operands[0]);
  if (result) return result;
  result = inexactOf(name, from, operands);
  return result ? std::optional(to.rounded(*result)) : std::nullopt;
}

Expr reinterpreted(Type type, Expr value) {
  if (isFloat(type) == isFloat(value.type)) return converted(type, std::move(value));
  return laneCall(isFloat(type) ? "asfloat" : "bits", type, {std::move(value)});
}

Expr extremeNumber(bool greater, Expr a, Expr b) {
  if (a.type == Type::F64)
    return call(greater ? "fmax" : "fmin", Type::F64, {std::move(a), std::move(b)});
  return laneCall(greater ? "maxnum" : "minnum", Type::F32, {std::move(a), std::move(b)});
}

}  // namespace lw::triton
