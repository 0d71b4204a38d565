#include "codegen/scalar_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "analysis/subscripts.h"
#include "codegen/vector_helpers.h"

namespace lw {
namespace {

std::string realText(double value, Type type) {
  const std::string_view suffix = type == Type::F32 ? "f" : "";
  const std::string_view sign = std::signbit(value) ? "-" : "";
  if (std::isnan(value)) return fmt::format("{}__builtin_nan{}(\"\")", sign, suffix);
  if (std::isinf(value)) return fmt::format("{}__builtin_inf{}()", sign, suffix);
  std::string digits =
      type == Type::F32 ? fmt::to_string(static_cast<float>(value)) : fmt::to_string(value);
  if (digits.find_first_of(".e") == std::string::npos) digits += ".0";
  return digits + std::string(suffix);
}

std::string integerText(int64_t value, Type type) {
  if (type == Type::U64) return fmt::format("{}UL", static_cast<uint64_t>(value));
  if (type == Type::U32) return fmt::format("{}U", value);
  if (value == std::numeric_limits<int64_t>::min()) return fmt::format("({}L - 1)", value + 1);
  if (type == Type::I64) return fmt::format("{}L", value);
  if (type == Type::I32 && value > std::numeric_limits<int32_t>::min())
    return fmt::to_string(value);
  return fmt::format("({}){}", cName(type), value);
}

bool isFunction(Op op) {
  return op == Op::Call || op == Op::Min || op == Op::Max || op == Op::FloorDivide;
}

std::string functionName(const Expr& expr) {
  if (expr.op == Op::Call)
    return expr.name.starts_with("lw_") ? expr.name : "__builtin_" + expr.name;
  if (expr.type == Type::I64) return fmt::format("lw_{}", symbolOf(expr.op));
  return Shape{expr.type}.helper(symbolOf(expr.op));
}

}  // namespace

std::string ScalarText::operator()(const Expr& expr) const {
  if (isFunction(expr.op)) {
    std::vector<std::string> arguments(expr.operands.size());
    std::ranges::transform(expr.operands, arguments.begin(), std::cref(*this));
    return fmt::format("{}({})", functionName(expr), fmt::join(arguments, ", "));
  }
  switch (expr.op) {
    case Op::Constant:
      return isFloat(expr.type) ? realText(expr.real(), expr.type)
                                : integerText(expr.bits, expr.type);
    case Op::Variable:
      if (isFloat(expr.type) || expr.type == Type::I64) return expr.name;
      return fmt::format("({}){}", cName(expr.type), expr.name);
    case Op::Index: return toString(expr.index);
    case Op::Load: return element(expr);
    case Op::Indirect: return (*this)(expr[0]);
    case Op::Cast: return fmt::format("({}){}", cName(expr.type), operand(expr[0]));
    case Op::Select:
      return fmt::format("{} ? {} : {}", operand(expr[0]), operand(expr[1]), operand(expr[2]));
    default: return arithmetic(expr);
  }
}

std::string ScalarText::operand(const Expr& expr) const {
  if (expr.op == Op::Indirect) return operand(expr[0]);
  const std::string text = (*this)(expr);
  const bool isWhole = expr.op == Op::Index || expr.op == Op::Constant
                           ? text.find_first_of(" -") == std::string::npos
                           : expr.op == Op::Variable || expr.op == Op::Load ||
                                 expr.op == Op::Cast || isFunction(expr.op);
  return isWhole ? text : "(" + text + ")";
}

std::string ScalarText::arithmetic(const Expr& expr) const {
  if (wraps && mayOverflow(expr)) {
    std::vector<Expr> operands = expr.operands;
    for (Expr& operand : operands)
      if (operand.type == expr.type)
        operand = cast(integerType(bytesOf(expr.type), false), operand);
    return (*this)(cast(expr.type, make(expr.op, std::move(operands))));
  }
  if (expr.operands.size() == 1) return fmt::format("{}{}", symbolOf(expr.op), operand(expr[0]));
  // A constant Index is printed as an int, which a shift would not widen.
  const bool shifts = expr.op == Op::ShiftLeft || expr.op == Op::ShiftRight;
  return fmt::format("{}{} {} {}", shifts && expr[0].op == Op::Index ? "(long)" : "",
                     operand(expr[0]), symbolOf(expr.op), operand(expr[1]));
}

std::string ScalarText::element(const Expr& load) const {
  const auto found = layouts.find(load.name);
  const Layout layout = found == layouts.end() ? Layout{{1}} : found->second;
  std::string base = load.name;
  std::vector<std::string> terms;
  Affine rest;
  for (size_t d = 0; d < load.operands.size(); ++d) {
    const Expr& subscript = load[d].op == Op::Indirect ? load[d][0] : load[d];
    const Affine& stride = layout.strides[d];
    if (d == 0 && layout.rowPointers)
      base += stride == 1
                  ? fmt::format("[{}]", (*this)(subscript))
                  : fmt::format("[{} * {}]", operand(cast(Type::I64, subscript)), stride.constant);
    else if (subscript.op == Op::Index && stride.isConstant())
      rest += subscript.index * stride.constant;
    else if (stride == 1)
      terms.push_back(operand(cast(Type::I64, subscript)));
    else
      terms.push_back(operand(cast(Type::I64, subscript)) + " * " + operand(indexOf(stride)));
  }
  if (nameOffset && !isIndirect(load) && terms.size() + rest.terms.size() > 1) {
    if (!rest.isConstant()) terms.push_back(toString(rest - rest.constant));
    rest = Affine::of(nameOffset(fmt::to_string(fmt::join(terms, " + ")))) + rest.constant;
    terms.clear();
  }
  if (terms.empty() || rest != 0) terms.push_back(toString(rest));
  return fmt::format("{}[{}]", base, fmt::join(terms, " + "));
}

bool mayOverflow(const Expr& expr) {
  return !isFloat(expr.type) && !isUnsigned(expr.type) &&
         (expr.op == Op::Add || expr.op == Op::Subtract || expr.op == Op::Multiply ||
          expr.op == Op::Negate || expr.op == Op::ShiftLeft);
}

}  // namespace lw
