#include "frontend/clang/nesting.h"

#include <fmt/core.h>

#include <algorithm>

#include "support/error.h"

namespace lw {
namespace {

constexpr int kDeepestNesting = 1000;

/// A jump or a case puts all that follows it under an `if`, and so adds to `level` for good.
void measure(const clang::Stmt* stmt, int& level, int& deepest) {
  if (!stmt) return;
  deepest = std::max(deepest, ++level);
  if (level > kDeepestNesting)
    throw Refusal(0,
                  fmt::format("its operators, branches and jumps are nested more than {} deep",
                              kDeepestNesting),
                  "divide the longest expression or chain of branches");
  for (const clang::Stmt* child : stmt->children()) measure(child, level, deepest);
  if (!llvm::isa<clang::SwitchCase, clang::BreakStmt, clang::ContinueStmt, clang::ReturnStmt>(stmt))
    --level;
}

}  // namespace

int checkedNesting(const clang::Stmt* stmt, int outer) {
  int deepest = outer;
  measure(stmt, outer, deepest);
  return deepest;
}

}  // namespace lw
