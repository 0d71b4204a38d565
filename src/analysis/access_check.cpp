#include "analysis/access_check.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/aliases.h"
#include "analysis/parameters.h"
#include "analysis/subscripts.h"
#include "support/error.h"

namespace lw {
namespace {

void checkMagnitudes(const Statement& statement) {
  Constraints affines = statement.domain;
  for (const Expr& access : accessesOf(statement))
    forEach(access, [&](const Expr& e) { affines.push_back(e.index); });
  const auto isHuge = [](const auto& term) { return std::abs(term.second) > kLargestCoefficient; };
  for (const Affine& affine : affines)
    if (std::abs(affine.constant) > kLargestParameter || std::ranges::any_of(affine.terms, isHuge))
      throw Refusal(statement.line, "a bound or subscript has a constant too large to analyse",
                    "move the constant into a variable, or into the pointer before the nest");
}

/// The survey reads a row pointer for every row that a statement may touch.
void checkRowsExist(const Model& model, const Statement& statement) {
  const std::vector<Expr> certain =
      statement.limits.empty() ? certainAccessesOf(statement) : std::vector<Expr>();
  for (const Expr& access : accessesOf(statement)) {
    if (!model.buffers.at(access.name).rowPointers) continue;
    const auto isSameRow = [&](const Expr& e) {
      return e.name == access.name && e[0] == access[0];
    };
    if (std::ranges::none_of(certain, isSameRow))
      throw Refusal(
          statement.line,
          fmt::format("a row pointer of '{}' is read only under a condition", access.name),
          "store the rows in one flat array, or mark a loop inside the condition");
    // The bounds of a sum of moving parts need not be reached.
    const Expr* opaque = opaquePartOf(access[0]);
    const auto moves = [&](const std::string& name) { return affinePartOf(access[0]).uses(name); };
    if (roams(model, access) ||
        (opaque && (opaque->op == Op::Add || std::ranges::any_of(statement.iterators, moves))))
      throw Refusal(
          statement.line,
          fmt::format("it cannot be told beforehand which rows of '{}' are used", access.name),
          "store the rows in one flat array, or mark a loop that stays within one row");
  }
}

}  // namespace

void checkAccesses(const Model& model, const Statement& statement) {
  checkMagnitudes(statement);
  checkRowsExist(model, statement);
  if (roams(model, statement.target))
    throw Refusal(statement.line,
                  fmt::format("it cannot be told beforehand which elements of '{}' are written",
                              statement.target.name),
                  "fill an array with the subscripts before the nest, or mark a loop in which they "
                  "are plain");
}

}  // namespace lw
