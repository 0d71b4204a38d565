#include "frontend/clang/error_paths.h"

#include <clang/AST/ExprCXX.h>
#include <clang/Basic/Builtins.h>

namespace lw {
namespace {

using llvm::dyn_cast;
using llvm::isa;

constexpr int kDeepestCalls = 3;

template <class... Kinds>
bool holds(const clang::Stmt* stmt) {
  return stmt && (isa<Kinds...>(stmt) || llvm::any_of(stmt->children(), holds<Kinds...>));
}

bool hasJump(const clang::Stmt* stmt) {
  return holds<clang::ReturnStmt, clang::BreakStmt, clang::ContinueStmt, clang::GotoStmt>(stmt);
}

class Finder {
 public:
  explicit Finder(const clang::ASTContext& ast, int calls = 0) : ast_(ast), calls_(calls) {}

  bool stops(const clang::Stmt* stmt) const {
    if (!stmt) return false;
    if (const auto* expr = dyn_cast<clang::Expr>(stmt)) return stops(expr->IgnoreParenCasts());
    if (const auto* group = dyn_cast<clang::CompoundStmt>(stmt))
      return start({group->body_begin(), group->body_end()}) == 0;
    if (const auto* once = dyn_cast<clang::DoStmt>(stmt)) return stops(once->getBody());
    const auto* branch = dyn_cast<clang::IfStmt>(stmt);
    return branch && stops(armTaken(branch->getCond(), branch->getThen(), branch->getElse()));
  }

  std::optional<size_t> start(llvm::ArrayRef<const clang::Stmt*> statements) const {
    const auto* last = llvm::find_if(statements, [&](const auto* stmt) { return stops(stmt); });
    if (last == statements.end()) return std::nullopt;
    size_t first = last - statements.begin();
    while (first > 0 && !hasJump(statements[first - 1])) --first;
    return first;
  }

 private:
  bool stops(const clang::Expr* expr) const {
    if (const auto* invocation = dyn_cast<clang::CallExpr>(expr))
      return stops(invocation->getDirectCallee());
    if (const auto* block = dyn_cast<clang::StmtExpr>(expr)) return stops(block->getSubStmt());
    if (const auto* choice = dyn_cast<clang::ConditionalOperator>(expr))
      return stops(armTaken(choice->getCond(), choice->getTrueExpr(), choice->getFalseExpr()));
    const auto* pair = dyn_cast<clang::BinaryOperator>(expr);
    if (!pair || !pair->isCommaOp()) return isa<clang::CXXThrowExpr>(expr);
    return llvm::any_of(pair->children(), [&](const clang::Stmt* side) { return stops(side); });
  }

  bool stops(const clang::FunctionDecl* function) const {
    if (!function || function->getBuiltinID() == clang::Builtin::BI__builtin_unreachable)
      return false;
    // MPI's headers do not say that it never returns.
    if (function->isNoReturn() || (function->getIdentifier() && function->getName() == "MPI_Abort"))
      return true;
    return calls_ < kDeepestCalls && Finder(ast_, calls_ + 1).stops(function->getBody());
  }

  /// Null unless the condition is a constant, as in `assert(0)`.
  const clang::Stmt* armTaken(const clang::Expr* condition, const clang::Stmt* then,
                              const clang::Stmt* otherwise) const {
    bool truth = false;
    if (!condition || condition->isValueDependent() ||
        !condition->EvaluateAsBooleanCondition(truth, ast_))
      return nullptr;
    return truth ? then : otherwise;
  }

  const clang::ASTContext& ast_;
  int calls_;
};

bool hasEntrance(const clang::Stmt* stmt) {
  return holds<clang::LabelStmt, clang::SwitchCase>(stmt);
}

}  // namespace

bool isErrorPath(const clang::Stmt* stmt, const clang::ASTContext& ast) {
  return Finder(ast).stops(stmt) && !hasEntrance(stmt);
}

std::optional<size_t> findErrorPath(llvm::ArrayRef<const clang::Stmt*> statements,
                                    const clang::ASTContext& ast) {
  const std::optional<size_t> first = Finder(ast).start(statements);
  return first && llvm::none_of(statements.drop_front(*first), hasEntrance) ? first : std::nullopt;
}

}  // namespace lw
