#include "driver/user_terms.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace lw {
namespace {

/// Whether it compares something with the end of an integer type, as no loop's own bound does.
bool isRangeCheck(const Expr& assumption) {
  constexpr double kHuge = 1 << 30;
  return anyOf(assumption, [](const Expr& e) {
    if (e.op == Op::Index) return std::abs(static_cast<double>(e.index.constant)) > kHuge;
    return e.op == Op::Constant &&
           std::abs(isFloat(e.type) ? e.real() : static_cast<double>(e.bits)) > kHuge;
  });
}

/// Takes a C condition apart at its outermost `&&`s. A part with no comparison is a pointer's.
void addPreconditions(std::string_view condition, std::vector<std::string>& guards) {
  constexpr std::string_view kAnd = " && ";
  while (!condition.empty()) {
    size_t end = 0;
    for (int depth = 0;
         end < condition.size() && (depth > 0 || !condition.substr(end).starts_with(kAnd)); ++end)
      depth += condition[end] == '(' ? 1 : condition[end] == ')' ? -1 : 0;
    const std::string part(condition.substr(0, end));
    guards.push_back(part.find_first_of(" !(") == std::string::npos ? part + " is not null" : part);
    condition.remove_prefix(std::min(end + kAnd.size(), condition.size()));
  }
}

}  // namespace

std::string UserTerms::name(const std::string& ours) const {
  const auto derived = std::ranges::find(model_.derived, ours, &Definition::name);
  if (derived != model_.derived.end()) return "(" + text(derived->value) + ")";
  const auto path = bound_.paths.find(ours);
  return path == bound_.paths.end() ? ours : path->second;
}

std::string UserTerms::text(const Expr& expr) const { return toString(respelled(expr)); }

Expr UserTerms::respelled(const Expr& expr) const {
  if (expr.op == Op::Cast || expr.op == Op::Indirect) return respelled(expr[0]);
  if (expr.op == Op::Add && expr[0] == indexOf(0)) return respelled(expr[1]);
  // The model saves some values in variables of its own.
  if (expr.op == Op::Load && expr.name.starts_with("lw_"))
    for (const Statement& statement : model_.statements)
      if (statement.target.name == expr.name) return respelled(statement.value);
  Expr result = expr;
  for (Expr& operand : result.operands) operand = respelled(operand);
  if (expr.op == Op::Load || expr.op == Op::Variable) result.name = name(expr.name);
  // A local variable has subscripts for its loops only in the model.
  const auto buffer = model_.buffers.find(expr.name);
  if (expr.op == Op::Load && buffer != model_.buffers.end() &&
      buffer->second.kind == Buffer::Kind::Temporary)
    result.operands.resize(buffer->second.extents.size());
  Substitution names;
  for (const auto& term : expr.index.terms) names[term.first] = Affine::of(name(term.first));
  result.index = expr.index.substitute(names);
  return result;
}

std::vector<std::string> UserTerms::guards() const {
  std::vector<std::string> guards;
  addPreconditions(bound_.precondition, guards);
  addAssumptions(guards);
  for (const Check& check : model_.checks)
    guards.push_back(fmt::format("no iteration has {}", text(*check.scan.guard)));
  for (const Array& array : model_.region.arrays) addArrayGuards(array, guards);
  return guards;
}

void UserTerms::addAssumptions(std::vector<std::string>& guards) const {
  for (const Expr& assumption : model_.assumptions)
    if (!isRangeCheck(assumption)) guards.push_back(text(assumption));
  if (std::ranges::any_of(model_.assumptions, isRangeCheck))
    guards.emplace_back("no bound or subscript overflows its integer type");
}

void UserTerms::addArrayGuards(const Array& array, std::vector<std::string>& guards) const {
  const auto buffer = model_.buffers.find(array.name);
  if (buffer != model_.buffers.end() && buffer->second.strides.size() > (array.rowPointers ? 2 : 1))
    guards.push_back(fmt::format("the subscripts of {} stay within their rows", name(array.name)));
  if (!isWritten(model_, array.name)) return;
  std::vector<std::string> others;
  if (array.rowPointers) others.emplace_back("itself, row by row");
  for (const Array& other : model_.region.arrays)
    if (&other != &array && !(array.restricted && other.restricted))
      others.push_back(name(other.name));
  if (!model_.region.cells.empty())
    others.emplace_back("the variables that are read before the loops");
  if (others.empty()) return;
  guards.push_back(
      fmt::format("{} does not overlap {}", name(array.name), fmt::join(others, ", ")));
  for (const auto& [output, input] : model_.twins)
    if (output == array.name)
      guards.back() += fmt::format("; it may be the very same as {}", name(input));
}

std::string listed(const std::vector<std::string>& words) {
  if (words.size() < 2) return words.empty() ? "" : words[0];
  return fmt::format("{} and {}", fmt::join(words.begin(), words.end() - 1, ", "), words.back());
}

}  // namespace lw
