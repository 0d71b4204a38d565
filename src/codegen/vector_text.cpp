#include "codegen/vector_text.h"

#include <fmt/format.h>

namespace lw {

std::string VectorText::operator()(const Expr& expr) const {
  if (!varies(expr)) return laneByLane(expr);
  if (mayOverflow(expr)) {
    std::vector<Expr> operands = expr.operands;
    for (Expr& operand : operands) operand = cast(integerType(bytesOf(expr.type), false), operand);
    return (*this)(cast(expr.type, make(expr.op, std::move(operands))));
  }
  switch (expr.op) {
    case Op::Variable: return expr.name;
    case Op::Load:
      if (!isContiguous(expr)) break;
      return fmt::format("*({} *)&{}", typeName(expr.type), scalar(lane(expr, 0)));
    case Op::Cast:
      if (expr[0].op == Op::Index) break;
      return fmt::format("__builtin_convertvector({}, {})", (*this)(expr[0]), typeName(expr.type));
    case Op::Negate:
    case Op::Complement: return fmt::format("{}{}", symbolOf(expr.op), operand(expr[0]));
    case Op::ShiftLeft:
    case Op::ShiftRight:
      return fmt::format("({}) {} {}", (*this)(expr[0]), symbolOf(expr.op),
                         operand(cast(expr.type, expr[1])));
    case Op::Divide:
      if (!isFloat(expr.type)) break;
      [[fallthrough]];
    case Op::Add:
    case Op::Subtract:
    case Op::Multiply:
    case Op::BitAnd:
    case Op::BitOr:
    case Op::BitXor:
      return fmt::format("{} {} {}", operand(expr[0]), symbolOf(expr.op), operand(expr[1]));
    default: break;
  }
  return laneByLane(expr);
}

std::string VectorText::operand(const Expr& expr) const {
  // An operator spreads a scalar of the elements' type over the lanes.
  if (!varies(expr) && isFloat(expr.type)) return scalar.operand(expr);
  if (!varies(expr)) return fmt::format("({}){}", cName(expr.type), scalar.operand(expr));
  if (expr.op == Op::Variable || expr.op == Op::Load) return (*this)(expr);
  return "(" + (*this)(expr) + ")";
}

std::string VectorText::laneByLane(const Expr& expr) const {
  std::vector<std::string> values(lanes);
  for (int number = 0; number < lanes; ++number) values[number] = scalar(lane(expr, number));
  return fmt::format("({}){{{}}}", typeName(expr.type), fmt::join(values, ", "));
}

std::string VectorText::typeName(Type type) const {
  return fmt::format("lw_{}x{}", toString(type), lanes);
}

bool VectorText::varies(const Expr& expr) const {
  return anyOf(expr, [&](const Expr& e) {
    return e.index.uses(kLane) || (e.op == Op::Variable && registers.contains(e.name));
  });
}

bool VectorText::isContiguous(const Expr& load) const {
  const auto layout = scalar.layouts.find(load.name);
  if (layout == scalar.layouts.end()) return load[0].index.coefficient(kLane) == 1;
  if (layout->second.rowPointers && load[0].index.uses(kLane)) return false;
  Affine step;
  for (size_t d = 0; d < load.operands.size(); ++d)
    step += layout->second.strides[d] * load[d].index.coefficient(kLane);
  return step == 1;
}

Expr VectorText::lane(const Expr& expr, int number) const {
  return rewrite(substitute(expr, {{kLane, number}}), [&](const Expr& e) -> std::optional<Expr> {
    if (e.op != Op::Variable || !registers.contains(e.name)) return std::nullopt;
    return load(e.name, e.type, {indexOf(number)});
  });
}

}  // namespace lw
