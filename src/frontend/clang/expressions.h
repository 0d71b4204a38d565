#pragma once

#include <map>
#include <string>

#include "frontend/clang/syntax.h"
#include "frontend/clang/variable_uses.h"
#include "frontend/objects.h"

namespace lw {

/// Lowers expressions that have no side effect. All methods throw Refusal for any other.
class ExpressionLowering {
 public:
  ExpressionLowering(const Syntax& syntax, const VariableUses& uses, ObjectTable& objects)
      : syntax_(syntax), uses_(uses), objects_(objects) {}

  /// The value of an arithmetic expression.
  Expr value(const clang::Expr* expr);
  /// The Variable or Load that an arithmetic lvalue denotes.
  Expr object(const clang::Expr* lvalue);
  /// What a pointer points to.
  Place pointee(const clang::Expr* pointer);

  /// The type in which memory holds a C type. `where` is blamed if there is none.
  Type storedType(clang::QualType type, const clang::Stmt* where) const;
  Op operatorOf(clang::BinaryOperatorKind kind, const clang::Stmt* where) const;

  /// Gives meaning to a variable that the region declares.
  void define(const clang::VarDecl* local, Expr variable) { locals_[local] = std::move(variable); }
  void define(const clang::VarDecl* pointer, Place target) {
    pointers_[pointer] = std::move(target);
  }
  using Locals = std::map<const clang::VarDecl*, Expr>;
  const Locals& locals() const { return locals_; }
  void restore(Locals earlier) { locals_ = std::move(earlier); }
  bool isLocal(const clang::VarDecl* variable) const { return locals_.contains(variable); }

  Refusal refusal(const clang::Stmt* where, const std::string& reason) const {
    return {syntax_.lineOf(where), reason};
  }

 private:
  Type valueType(const clang::Expr* expr) const;
  std::optional<Expr> constant(const clang::Expr* expr) const;
  Expr converted(const clang::CastExpr* conversion);
  Expr unary(const clang::UnaryOperator* operation);
  Expr mathCall(const clang::CallExpr* call);

  Place place(const clang::Expr* lvalue);
  Place variablePlace(const clang::DeclRefExpr* name);
  Place memberPlace(const clang::MemberExpr* member);
  Place followPointer(const clang::Expr* lvalue);
  Place firstElement(Place place, clang::QualType element, const clang::Expr* where) const;
  Place advance(const clang::Expr* pointer, Op direction, const clang::Expr* offset);

  const Syntax& syntax_;
  const VariableUses& uses_;
  ObjectTable& objects_;
  std::map<const clang::VarDecl*, Expr> locals_;
  std::map<const clang::VarDecl*, Place> pointers_;
  std::map<const clang::VarDecl*, std::string> spellings_;  ///< One for each outer variable.
};

}  // namespace lw
