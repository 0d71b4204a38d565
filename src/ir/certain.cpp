#include "ir/certain.h"

namespace lw {

void forEachCertain(const Expr& expr, const std::function<void(const Expr&)>& visit) {
  visit(expr);
  if (expr.op == Op::Select || expr.op == Op::And || expr.op == Op::Or)
    return forEachCertain(expr[0], visit);
  for (const Expr& operand : expr.operands) forEachCertain(operand, visit);
}

bool alwaysEvaluates(const Expr& expr, const Expr& part) {
  bool found = false;
  forEachCertain(expr, [&](const Expr& e) { found = found || e == part; });
  return found;
}

}  // namespace lw
