#include "analysis/nest_place.h"

namespace lw {

Expr NestPlace::withInlinedFormulas(const Expr& expr) const {
  return rewrite(expr, [&](const Expr& e) -> std::optional<Expr> {
    const auto found = e.op == Op::Variable ? formulas.find(e.name) : formulas.end();
    if (found == formulas.end() || !found->second.isInlined) return std::nullopt;
    return found->second.value;
  });
}

Expr NestPlace::withAllFormulas(const Expr& expr) const {
  return rewrite(expr, [&](const Expr& e) -> std::optional<Expr> {
    const auto found = e.op == Op::Variable ? formulas.find(e.name) : formulas.end();
    if (found == formulas.end()) return std::nullopt;
    return withAllFormulas(found->second.value);
  });
}

void NestPlace::forget(const std::string& name) {
  std::erase_if(formulas, [&](const auto& entry) {
    return entry.first == name || mentions(entry.second.value, name);
  });
  std::erase_if(truths, [&](const Expr& truth) { return mentions(truth, name); });
}

void NestPlace::forgetAssignedIn(const Block& block) {
  forEach(block, [&](const Stmt& stmt) {
    if (const auto* loop = std::get_if<For>(&stmt.node)) forget(loop->counter.name);
    const auto* assign = std::get_if<Assign>(&stmt.node);
    if (assign && assign->target.op == Op::Variable) forget(assign->target.name);
  });
}

void NestPlace::addGuard(const Expr& condition) {
  guard = guard ? make(Op::And, {*guard, condition}) : condition;
}

bool mentions(const Expr& expr, const std::string& variable) {
  return anyOf(expr, [&](const Expr& e) { return e.op == Op::Variable && e.name == variable; });
}

}  // namespace lw
