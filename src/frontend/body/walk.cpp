#include "frontend/body/walk.h"

#include "ir/math.h"

namespace lw {

int countParts(const Expr& expr, const std::function<bool(const Expr&)>& test) {
  int count = test(expr) ? 1 : 0;
  for (const Expr& operand : expr.operands) count += countParts(operand, test);
  return count;
}

int countParts(Stretch stretch, const std::function<bool(const Expr&)>& test) {
  int count = 0;
  forEachExpr(stretch, [&](const Expr& expr) { count += countParts(expr, test); });
  return count;
}

std::function<bool(const Expr&)> isNamed(const std::string& name) {
  return [name](const Expr& expr) { return expr.op != Op::Call && expr.name == name; };
}

bool isLoad(const Expr& expr) { return expr.op == Op::Load; }

bool setsErrno(const Expr& expr) {
  const auto function = expr.op == Op::Call ? findMathFunction(expr.name) : std::nullopt;
  return function && function->setsErrno;
}

bool mayFail(const Expr& expr) {
  return anyOf(expr, [](const Expr& e) {
    const bool divides = e.op == Op::Divide || e.op == Op::Remainder;
    return (divides && (e[1].op != Op::Constant || e[1].bits <= 0)) || isFloat(e.type) ||
           (isLoad(e) && !e.operands.empty());
  });
}

void addNames(const Expr& expr, std::set<std::string>& names) {
  forEach(expr, [&](const Expr& e) { names.insert(e.name); });
}

bool usesAny(const Expr& expr, const std::set<std::string>& names) {
  return anyOf(expr, [&](const Expr& e) { return e.op != Op::Call && names.contains(e.name); });
}

std::set<std::string> namesStored(Stretch stretch) {
  std::set<std::string> names;
  forEachStmt(stretch, [&](const Stmt& stmt) {
    if (const auto* assign = std::get_if<Assign>(&stmt.node)) names.insert(assign->target.name);
    if (const auto* loop = std::get_if<For>(&stmt.node)) names.insert(loop->counter.name);
  });
  return names;
}

std::set<std::string> namesDeclared(Stretch stretch) {
  std::set<std::string> names;
  forEachStmt(stretch, [&](const Stmt& stmt) {
    if (const auto* declare = std::get_if<Declare>(&stmt.node)) names.insert(declare->name);
  });
  return names;
}

}  // namespace lw
