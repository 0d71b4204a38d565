#include "analysis/model.h"

#include <fmt/core.h>

#include <algorithm>

#include "ir/certain.h"

namespace lw {
namespace {

void addOnce(std::vector<Expr>& list, const Expr& expr) {
  if (std::ranges::count(list, expr) == 0) list.push_back(expr);
}

}  // namespace

void nameStatements(Model& model) {
  for (size_t s = 0; s < model.statements.size(); ++s)
    model.statements[s].name = fmt::format("S{}", s);
}

std::vector<Expr> loadsOf(const Expr& expr) {
  std::vector<Expr> loads;
  forEach(expr, [&](const Expr& e) {
    if (e.op == Op::Load) addOnce(loads, e);
  });
  return loads;
}

std::vector<Expr> readsOf(const Statement& statement) {
  if (!statement.guard) return loadsOf(statement.value);
  return loadsOf(make(Op::And, {*statement.guard, statement.value}));
}

std::vector<Expr> accessesOf(const Statement& statement) {
  std::vector<Expr> accesses = {statement.target};
  for (const Expr& read : readsOf(statement)) addOnce(accesses, read);
  return accesses;
}

std::vector<Expr> certainAccessesOf(const Statement& statement) {
  std::vector<Expr> accesses;
  if (!statement.guard) accesses.push_back(statement.target);
  forEachCertain(statement.guard.value_or(statement.value), [&](const Expr& e) {
    if (e.op == Op::Load) addOnce(accesses, e);
  });
  return accesses;
}

bool touches(const Statement& statement, const std::string& buffer) {
  return std::ranges::count(accessesOf(statement), buffer, &Expr::name) > 0;
}

bool isWritten(const Model& model, const std::string& buffer) {
  return std::ranges::any_of(model.statements,
                             [&](const Statement& s) { return s.target.name == buffer; });
}

bool mayTrap(const Expr& expr) {
  return anyOf(expr, [](const Expr& e) {
    const bool divides = (e.op == Op::Divide || e.op == Op::Remainder) && !isFloat(e.type);
    return divides && !(e[1].op == Op::Constant && e[1].bits > 0);
  });
}

int widestBytes(const Expr& expr) {
  int bytes = bytesOf(expr.type);
  rewrite(expr, [&](const Expr& e) {
    const bool isLoad = e.op == Op::Load;
    bytes = std::max(bytes, isLoad ? bytesOf(e.type) : std::min(bytesOf(e.type), 4));
    return isLoad ? std::optional(e) : std::nullopt;
  });
  return bytes;
}

std::string toString(const Statement& statement) {
  const std::string guard = statement.guard ? "if (" + toString(*statement.guard) + ") " : "";
  if (!statement.reduction || statement.reduction >= Op::Call)
    return fmt::format("{}{} = {}", guard, toString(statement.target), toString(statement.value));
  return fmt::format("{}{} {}= {}", guard, toString(statement.target),
                     symbolOf(*statement.reduction), toString(statement.value[1]));
}

}  // namespace lw
