#pragma once

#include <map>
#include <set>

#include "frontend/clang/syntax.h"

namespace lw {

/// What a function does with its variables. Its answers err towards true.
class VariableUses {
 public:
  VariableUses(const Syntax& syntax, const clang::FunctionDecl& function);

  const clang::FunctionDecl& function() const { return function_; }

  /// Whether the variable can be used other than by its name in this function.
  bool escapes(const clang::VarDecl* variable) const;

  /// Whether the value that the variable has after a statement may be read.
  bool isReadAfter(const clang::VarDecl* variable, const clang::Stmt* stmt) const;

  /// Whether a local variable may ever have another value than its first.
  bool mayChange(const clang::VarDecl* variable) const { return changing_.contains(variable); }

  /// How many things of that name the function declares, at any depth.
  int countDeclarations(const std::string& name) const;

 private:
  void scan(const clang::Stmt* stmt, bool isValueOnly);
  void noteName(clang::SourceLocation location, const clang::Decl* meaning);

  const Syntax& syntax_;
  const clang::FunctionDecl& function_;
  std::set<const clang::VarDecl*> escaping_, changing_;
  std::set<const clang::Expr*> loaded_;  ///< The names that are only read.
  /// By token, what an identifier refers to; null where it is being declared.
  std::map<size_t, const clang::Decl*> meanings_;
};

}  // namespace lw
