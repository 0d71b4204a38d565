#include "analysis/model.h"

#include <fmt/core.h>

#include <algorithm>

#include "ir/certain.h"
#include "ir/math.h"

namespace lw {
namespace {

void addOnce(std::vector<Expr>& list, const Expr& expr) {
  if (std::ranges::count(list, expr) == 0) list.push_back(expr);
}

bool loadsFrom(const Expr& expr, const std::string& buffer) {
  return (expr.op == Op::Load && expr.name == buffer) ||
         std::ranges::any_of(expr.operands, [&](const Expr& e) { return loadsFrom(e, buffer); });
}

}  // namespace

void nameStatements(Model& model) {
  for (size_t s = 0; s < model.statements.size(); ++s)
    model.statements[s].name = fmt::format("S{}", s);
}

void forEachPart(Statement& statement, const std::function<void(Expr&)>& visit) {
  visit(statement.target);
  visit(statement.value);
  if (statement.guard) visit(*statement.guard);
  for (Limit& limit : statement.limits) visit(limit.value);
}

void forEachPart(Scan& scan, const std::function<void(Expr&)>& visit) {
  visit(scan.low);
  visit(scan.high);
  if (scan.guard) visit(*scan.guard);
}

const Limit* limitOf(const Statement& statement, const std::string& iterator) {
  const auto found = std::ranges::find(statement.limits, iterator, &Limit::iterator);
  return found == statement.limits.end() ? nullptr : &*found;
}

Constraints likelyDomain(const Statement& statement) {
  constexpr int64_t kLikelyLength = 32;
  Constraints domain = statement.domain;
  for (Affine& bound : domain)
    if (bound.constant == kEndless) bound.constant = kLikelyLength - 1;
  return domain;
}

const Scalar* findScalar(const Region& region, const std::string& name) {
  const auto found = std::ranges::find(region.scalars, name, &Scalar::name);
  return found == region.scalars.end() ? nullptr : &*found;
}

const Array* findArray(const Region& region, const std::string& name) {
  const auto found = std::ranges::find(region.arrays, name, &Array::name);
  return found == region.arrays.end() ? nullptr : &*found;
}

size_t depthOfTemporary(const Model& model, const Expr& access) {
  return access.operands.size() - model.buffers.at(access.name).extents.size();
}

bool hasLoad(const Expr& expr) {
  return anyOf(expr, [](const Expr& e) { return e.op == Op::Load; });
}

std::vector<Expr> loadsOf(const Expr& expr) {
  std::vector<Expr> loads;
  forEach(expr, [&](const Expr& e) {
    if (e.op == Op::Load) addOnce(loads, e);
  });
  return loads;
}

std::vector<Expr> readsOf(const Statement& statement) {
  std::vector<Expr> reads;
  const auto addLoads = [&](const Expr& expr) {
    forEach(expr, [&](const Expr& e) {
      if (e.op == Op::Load) addOnce(reads, e);
    });
  };
  if (statement.guard) addLoads(*statement.guard);
  addLoads(statement.value);
  std::ranges::for_each(statement.target.operands, addLoads);
  for (const Limit& limit : statement.limits) addLoads(limit.value);
  return reads;
}

std::vector<Expr> accessesOf(const Statement& statement) {
  std::vector<Expr> accesses = {statement.target};
  for (const Expr& read : readsOf(statement)) addOnce(accesses, read);
  return accesses;
}

std::vector<Expr> certainAccessesOf(const Statement& statement) {
  std::vector<Expr> accesses;
  const auto addLoad = [&](const Expr& e) {
    if (e.op == Op::Load) addOnce(accesses, e);
  };
  if (!statement.guard) forEachCertain(statement.target, addLoad);
  forEachCertain(statement.guard.value_or(statement.value), addLoad);
  return accesses;
}

bool touches(const Statement& statement, const std::string& buffer) {
  const auto names = [&](const Expr& expr) { return loadsFrom(expr, buffer); };
  return names(statement.target) || names(statement.value) ||
         (statement.guard && names(*statement.guard)) ||
         std::ranges::any_of(statement.limits, names, &Limit::value);
}

bool forksAsWritten(const Model& model) {
  return std::ranges::any_of(model.sharedLoops, [](const auto& loop) { return loop.second.forks; });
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

bool isRepeatable(const Expr& expr, FpMode fp) {
  const auto multiplies = [](const Expr& e) {
    return isFloat(e.type) && (e.op == Op::Multiply || e.op == Op::Divide);
  };
  return fp == FpMode::Strict || !anyOf(expr, [&](const Expr& e) {
           if (e.op == Op::Call)
             return findMathFunction(e.name)->setsErrno && !e.name.starts_with("sqrt");
           const bool adds = isFloat(e.type) && (e.op == Op::Add || e.op == Op::Subtract);
           return fp == FpMode::Fast ? adds || multiplies(e) : adds && anyOf(e, multiplies);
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
