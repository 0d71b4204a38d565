#pragma once

#include <clang/AST/ASTContext.h>
#include <clang/AST/Expr.h>
#include <clang/AST/Stmt.h>
#include <clang/Basic/SourceManager.h>

#include "frontend/token_log.h"

namespace lw {

/// A syntax tree together with the tokens that it was parsed from.
struct Syntax {
  clang::ASTContext& ast;
  const TokenLog& log;

  int lineOf(clang::SourceLocation location) const {
    return static_cast<int>(ast.getSourceManager().getPresumedLineNumber(location));
  }
  int lineOf(const clang::Stmt* stmt) const { return lineOf(stmt->getBeginLoc()); }

  std::optional<size_t> findToken(clang::SourceLocation location) const {
    const auto found = log.byLocation.find(location.getRawEncoding());
    return found == log.byLocation.end() ? std::nullopt : std::optional(found->second);
  }

  /// The tokens of a statement, short of a final semicolon that the tree does not count.
  TokenRange tokensOf(const clang::Stmt* stmt) const {
    const std::optional<size_t> first = findToken(stmt->getBeginLoc()),
                                last = findToken(stmt->getEndLoc());
    if (!first || !last)
      throw Refusal(lineOf(stmt), "a statement cannot be traced to its text",
                    "write the loops out, without the macros that make them");
    return {*first, *last + 1};
  }

  /// The statement if it is one that recordTranscript() made of a marker's clauses, else null.
  const clang::IfStmt* asClauses(const clang::Stmt* stmt) const {
    const auto* branch = llvm::dyn_cast<clang::IfStmt>(stmt);
    const std::optional<size_t> token = branch ? findToken(branch->getIfLoc()) : std::nullopt;
    return token && log[*token].kind == LoggedToken::Kind::Marker ? branch : nullptr;
  }

  /// The statement as the user wrote it, without those that stand for clauses.
  const clang::Stmt* unwrap(const clang::Stmt* stmt) const {
    while (const clang::IfStmt* clauses = asClauses(stmt)) stmt = clauses->getElse();
    return stmt;
  }

  /// The pragmas, other than markers, that stand directly on a statement.
  std::vector<const LoggedToken*> pragmasOn(const clang::Stmt* stmt) const {
    const std::optional<size_t> first = findToken(stmt->getBeginLoc());
    return log.pragmasIn(first ? log.pragmasBefore(*first) : TokenRange{});
  }
};

/// Whether the statement, or any below it, passes the test.
template <class Test>
bool anyBelow(const clang::Stmt* stmt, const Test& test) {
  return stmt && (test(stmt) || llvm::any_of(stmt->children(), [&](const clang::Stmt* child) {
                    return anyBelow(child, test);
                  }));
}

/// The variable that an expression merely names, else null.
inline const clang::VarDecl* variableOf(const clang::Expr* expr) {
  const auto* name = llvm::dyn_cast<clang::DeclRefExpr>(expr->IgnoreParenImpCasts());
  const auto* variable = name ? llvm::dyn_cast<clang::VarDecl>(name->getDecl()) : nullptr;
  return variable ? variable->getCanonicalDecl() : nullptr;
}

}  // namespace lw
