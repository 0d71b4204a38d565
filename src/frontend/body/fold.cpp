#include "frontend/body/fold.h"

#include <map>
#include <ranges>

#include "frontend/body/simplify.h"
#include "frontend/body/walk.h"

namespace lw {
namespace {

/// In nodes of an expression.
constexpr int kMostRepeated = 150, kLargestResult = 2000;

bool always(const Expr& /*part*/) { return true; }

/// A path on which a variable has no value does not use it, so `c ? x : unset` is `x`.
Expr withoutUnset(const Expr& expr, const Expr& unset) {
  return rewrite(expr, [&](const Expr& e) -> std::optional<Expr> {
    if (e.op != Op::Select) return std::nullopt;
    Expr then = withoutUnset(e[1], unset), otherwise = withoutUnset(e[2], unset);
    if (then == unset) return otherwise;
    if (otherwise == unset) return then;
    return make(Op::Select, {withoutUnset(e[0], unset), std::move(then), std::move(otherwise)});
  });
}

std::optional<Expr> valueBefore(Stmt& stmt, const Expr& expr);

std::optional<Expr> valueBefore(Block& block, const Expr& expr) {
  std::optional<Expr> value = expr;
  for (Stmt& stmt : std::views::reverse(block))
    if (value) value = valueBefore(stmt, *value);
  return value;
}

/// What gives, before a statement that only sets variables, the value that `expr` has after it.
std::optional<Expr> valueBefore(Stmt& stmt, const Expr& expr) {
  if (countParts(expr, always) > kLargestResult) return std::nullopt;
  if (const auto* declare = std::get_if<Declare>(&stmt.node)) {
    Expr value = withoutUnset(expr, variable(declare->name, declare->type));
    return anyOf(value, isNamed(declare->name)) ? std::nullopt : std::optional(std::move(value));
  }
  if (const auto* assign = std::get_if<Assign>(&stmt.node))
    return contains(expr, assign->target) ? simplify(replaced(expr, assign->target, assign->value))
                                          : expr;

  auto& branch = std::get<If>(stmt.node);
  const std::set<std::string> stored = namesStored({&stmt, 1});
  bool isFoldable = true;
  const Expr value = rewrite(expr, [&](const Expr& e) -> std::optional<Expr> {
    if (e.op != Op::Variable || !stored.contains(e.name)) return std::nullopt;
    const auto then = valueBefore(branch.then, e), otherwise = valueBefore(branch.otherwise, e);
    if (then && otherwise) return make(Op::Select, {branch.condition, *then, *otherwise});
    isFoldable = false;
    return e;
  });
  return isFoldable ? std::optional(simplify(value)) : std::nullopt;
}

bool onlySets(Stretch stretch, const std::set<std::string>& variables) {
  bool result = true;
  forEachStmt(stretch, [&](const Stmt& stmt) {
    if (const auto* assign = std::get_if<Assign>(&stmt.node))
      result &= assign->target.op == Op::Variable && variables.contains(assign->target.name);
    result &= !std::holds_alternative<For>(stmt.node) && !std::holds_alternative<Fail>(stmt.node);
  });
  return result;
}

}  // namespace

void foldInto(Block& block, Expr& result) {
  const std::set<std::string> own = namesDeclared(block);
  for (; !block.empty(); block.pop_back()) {
    const Stretch last(&block.back(), 1);
    if (!onlySets(last, own)) return;
    std::optional<Expr> folded = valueBefore(block.back(), result);
    const auto growth = [&](const auto& test) {
      return countParts(*folded, test) - countParts(result, test) - countParts(last, test);
    };
    if (!folded || growth(setsErrno) != 0 || growth(always) > kMostRepeated) return;
    result = std::move(*folded);
  }
}

}  // namespace lw
