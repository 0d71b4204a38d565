#include "ir/uses.h"

#include <algorithm>

namespace lw {
namespace {

/// Whether `value` is `target` combined with terms that do not mention it.
bool combines(const Expr& value, const Expr& target, const std::string& symbol) {
  const Expr& expr = uncast(value);
  if (expr == target) return true;
  if (expr.operands.size() != 2) return false;
  const bool isSum = symbol == "+" || symbol == "-";
  const bool matches = expr.op == Op::Call ? expr.name.starts_with("f" + symbol)
                       : isSum             ? expr.op == Op::Add || expr.op == Op::Subtract
                                           : symbolOf(expr.op) == symbol;
  const auto through = [&](size_t side) {
    return combines(expr[side], target, symbol) && !refersTo(expr[1 - side], target.name);
  };
  return matches && (through(0) || (expr.op != Op::Subtract && through(1)));
}

/// Whether `test ? chosen : other` is the minimum or maximum of `target` and something else.
bool picksExtreme(const Expr& test, const Expr& chosen, const Expr& other, const Expr& target,
                  const std::string& symbol) {
  const bool isLess = test.op == Op::Less || test.op == Op::LessEqual;
  const bool isGreater = test.op == Op::Greater || test.op == Op::GreaterEqual;
  if ((symbol != "min" && symbol != "max") || (!isLess && !isGreater)) return false;
  const size_t winner = isGreater == (symbol == "max") ? 0 : 1;
  const auto pairs = [&](const Expr& own, const Expr& term) {
    return uncast(own) == target && !refersTo(term, target.name);
  };
  return uncast(test[winner]) == uncast(chosen) && uncast(test[1 - winner]) == uncast(other) &&
         (pairs(chosen, other) || pairs(other, chosen));
}

bool isOnlyReduced(const Stmt& stmt, const std::string& name, const std::string& symbol) {
  if (const auto* assign = std::get_if<Assign>(&stmt.node)) {
    const Expr& target = assign->target;
    const Expr& value = uncast(assign->value);
    if (target.name != name) return !refersTo(target, name) && !refersTo(value, name);
    return value.op == Op::Select ? picksExtreme(value[0], value[1], value[2], target, symbol)
                                  : combines(value, target, symbol);
  }
  if (const auto* loop = std::get_if<For>(&stmt.node)) {
    return loop->counter.name != name && !refersTo(loop->first, name) &&
           !refersTo(loop->condition, name) && isOnlyReduced(loop->body, name, symbol);
  }
  const auto* branch = std::get_if<If>(&stmt.node);
  if (!branch) return true;
  if (!refersTo(branch->condition, name))
    return isOnlyReduced(branch->then, name, symbol) &&
           isOnlyReduced(branch->otherwise, name, symbol);
  if (branch->then.size() != 1 || !branch->otherwise.empty()) return false;
  const auto* update = std::get_if<Assign>(&branch->then[0].node);
  return update && update->target.name == name &&
         picksExtreme(branch->condition, update->value, update->target, update->target, symbol);
}

FirstUse firstUse(const Stmt& stmt, const std::string& name) {
  const auto reads = [&](const Expr& expr) { return refersTo(expr, name); };
  if (const auto* assign = std::get_if<Assign>(&stmt.node)) {
    const Expr& target = assign->target;
    if (reads(assign->value) || std::ranges::any_of(target.operands, reads)) return FirstUse::Read;
    return target.name == name && target.operands.empty() ? FirstUse::Set : FirstUse::None;
  }
  if (const auto* loop = std::get_if<For>(&stmt.node)) {
    if (reads(loop->first)) return FirstUse::Read;
    if (loop->counter.name == name) return FirstUse::Set;
    const bool isRead = reads(loop->condition) || firstUse(loop->body, name) == FirstUse::Read;
    return isRead ? FirstUse::Read : FirstUse::None;
  }
  const auto* branch = std::get_if<If>(&stmt.node);
  if (!branch) return FirstUse::None;
  if (reads(branch->condition)) return FirstUse::Read;
  return std::min(firstUse(branch->then, name), firstUse(branch->otherwise, name));
}

}  // namespace

bool refersTo(const Expr& expr, const std::string& name) {
  return anyOf(expr, [&](const Expr& e) { return e.op != Op::Call && e.name == name; });
}

const Expr& uncast(const Expr& expr) { return expr.op == Op::Cast ? uncast(expr[0]) : expr; }

bool storesTo(const Block& block, const std::string& name) {
  bool found = false;
  forEach(block, [&](const Stmt& stmt) {
    if (const auto* assign = std::get_if<Assign>(&stmt.node)) found |= assign->target.name == name;
    if (const auto* loop = std::get_if<For>(&stmt.node)) found |= loop->counter.name == name;
  });
  return found;
}

bool forks(const Block& block) {
  bool found = false;
  forEach(block, [&](const Stmt& stmt) {
    const auto* loop = std::get_if<For>(&stmt.node);
    found |= loop && loop->sharing && loop->sharing->forks;
  });
  return found;
}

bool hasErrorPath(const Block& block) {
  bool found = false;
  forEach(block, [&](const Stmt& stmt) { found |= std::holds_alternative<Fail>(stmt.node); });
  return found;
}

bool isCheck(const If& branch) {
  return branch.otherwise.empty() && branch.then.size() == 1 &&
         std::holds_alternative<Fail>(branch.then[0].node);
}

bool isOnlyReduced(const Block& block, const std::string& name, const std::string& symbol) {
  return std::ranges::all_of(block,
                             [&](const Stmt& stmt) { return isOnlyReduced(stmt, name, symbol); });
}

FirstUse firstUse(std::span<const Stmt> statements, const std::string& name) {
  for (const Stmt& stmt : statements)
    if (const FirstUse use = firstUse(stmt, name); use != FirstUse::None) return use;
  return FirstUse::None;
}

}  // namespace lw
