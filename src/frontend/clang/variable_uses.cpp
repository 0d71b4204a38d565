#include "frontend/clang/variable_uses.h"

#include <clang/AST/Attr.h>
#include <clang/AST/DeclCXX.h>

#include "frontend/other_pragmas.h"

namespace lw {
namespace {

using llvm::dyn_cast;
using llvm::isa;

/// Backward liveness of one variable, over the structure of a function.
class Liveness {
 public:
  /// `mentions` holds the tokens that may name the variable. Unlike the tree's children, tokens
  /// miss nothing, such as the extent in `(double (*)[n])p`.
  Liveness(const Syntax& syntax, const clang::VarDecl* variable, std::set<size_t> mentions,
           const clang::Stmt* target)
      : syntax_(syntax), variable_(variable), mentions_(std::move(mentions)), target_(target) {}

  bool isLiveAfterTarget(const clang::Stmt* body) {
    before(body, false);
    return liveAfterTarget_.value_or(true);  // Not met: it lies in a statement that is opaque here.
  }

 private:
  /// Whether the variable is live before `stmt`, given whether it is live after it.
  bool before(const clang::Stmt* stmt, bool after) {
    if (!stmt) return after;
    stmt = syntax_.unwrap(stmt);
    if (stmt == target_) liveAfterTarget_ = liveAfterTarget_.value_or(false) || after;
    if (llvm::none_of(syntax_.pragmasOn(stmt),
                      [](const auto* pragma) { return isOpenMp(*pragma); }))
      return beforePlain(stmt, after);
    // An OpenMP construct may store to a private copy, and may run its statement many times.
    return repeat([&](bool again) { return beforePlain(stmt, after || again); }) || after;
  }

  bool beforePlain(const clang::Stmt* stmt, bool after) {
    if (const auto* block = dyn_cast<clang::CompoundStmt>(stmt)) {
      for (const clang::Stmt* child : llvm::reverse(block->body())) after = before(child, after);
      return after;
    }
    if (const auto* branch = dyn_cast<clang::IfStmt>(stmt); branch && !branch->hasVarStorage()) {
      const bool inThen = before(branch->getThen(), after),
                 inElse = before(branch->getElse(), after);
      return before(branch->getInit(), beforeExpr(branch->getCond(), inThen || inElse));
    }
    if (const auto* loop = dyn_cast<clang::ForStmt>(stmt); loop && !loop->getConditionVariable())
      return before(loop->getInit(),
                    beforeLoop(loop->getCond(), loop->getBody(), loop->getInc(), after));
    if (const auto* loop = dyn_cast<clang::WhileStmt>(stmt); loop && !loop->hasVarStorage())
      return beforeLoop(loop->getCond(), loop->getBody(), nullptr, after);
    if (const auto* loop = dyn_cast<clang::DoStmt>(stmt))
      return beforeLoop(loop->getCond(), loop->getBody(), nullptr, after) ||
             beforeOpaque(loop->getBody(), after);
    if (const auto* label = dyn_cast<clang::LabelStmt>(stmt))
      return before(label->getSubStmt(), after);
    if (const auto* expr = dyn_cast<clang::Expr>(stmt)) return beforeExpr(expr, after);
    if (isa<clang::BreakStmt>(stmt)) return atBreak_;
    if (isa<clang::ContinueStmt>(stmt)) return atContinue_;
    return beforeOpaque(stmt, after && !isa<clang::ReturnStmt>(stmt));
  }

  bool beforeLoop(const clang::Expr* test, const clang::Stmt* body, const clang::Expr* step,
                  bool after) {
    const std::pair outer{atBreak_, atContinue_};
    const bool atTest = repeat([&](bool atNextTest) {
      atBreak_ = after;
      atContinue_ = beforeExpr(step, atNextTest);
      return beforeExpr(test, before(body, atContinue_) || after);
    });
    std::tie(atBreak_, atContinue_) = outer;
    return atTest;
  }

  bool beforeExpr(const clang::Expr* expr, bool after) {
    if (!expr) return after;
    if (const auto* binary = dyn_cast<clang::BinaryOperator>(expr->IgnoreParens())) {
      if (binary->isCommaOp())
        return beforeExpr(binary->getLHS(), beforeExpr(binary->getRHS(), after));
      if (binary->getOpcode() == clang::BO_Assign && variableOf(binary->getLHS()) == variable_)
        return beforeOpaque(binary->getRHS(), false);
    }
    return beforeOpaque(expr, after);
  }

  bool beforeOpaque(const clang::Stmt* stmt, bool after) {
    if (after) return true;
    const TokenRange tokens = syntax_.tokensOf(stmt);
    const auto mention = mentions_.lower_bound(tokens.begin);
    return (mention != mentions_.end() && *mention < tokens.end) ||
           anyBelow(stmt, [&](const clang::Stmt* part) {
             return isa<clang::GotoStmt, clang::IndirectGotoStmt, clang::AsmStmt>(part) ||
                    (atBreak_ && isa<clang::BreakStmt>(part)) ||
                    (atContinue_ && isa<clang::ContinueStmt>(part));
           });
  }

  /// The least fixed point of a pass over a cycle.
  static bool repeat(const std::function<bool(bool)>& pass) { return pass(false) && pass(true); }

  const Syntax& syntax_;
  const clang::VarDecl* variable_;
  std::set<size_t> mentions_;
  const clang::Stmt* target_;
  std::optional<bool> liveAfterTarget_;
  bool atBreak_ = false, atContinue_ = false;
};

/// Whether this is a call such as `std::max(a, b)`, which passes on its references only as its
/// result.
bool keepsNoAddress(const clang::CallExpr& invocation) {
  const clang::FunctionDecl* callee = invocation.getDirectCallee();
  return callee && callee->isInStdNamespace() && callee->getIdentifier() &&
         llvm::is_contained({"min", "max", "clamp", "swap"}, callee->getName()) &&
         llvm::all_of(
             invocation.arguments(),
             [](const clang::Expr* argument) { return argument->getType()->isScalarType(); }) &&
         invocation.getNumArgs() == (callee->getName() == "clamp" ? 3U : 2U);
}

/// Whether an lvalue that is `parent`'s child is only loaded from, stored to or dropped.
/// `isParentValueOnly` says the same of the parent, which in C++ may be that very lvalue.
bool isValueOnly(const clang::Stmt* parent, bool isParentValueOnly) {
  const auto* expr = dyn_cast<clang::Expr>(parent);
  if (!expr)
    return isa<clang::CompoundStmt, clang::ForStmt, clang::IfStmt, clang::WhileStmt, clang::DoStmt,
               clang::SwitchCase, clang::LabelStmt>(parent);
  if (const auto* conversion = dyn_cast<clang::CastExpr>(expr))
    return conversion->getCastKind() == clang::CK_LValueToRValue ||
           conversion->getCastKind() == clang::CK_ToVoid ||
           (conversion->getCastKind() == clang::CK_NoOp && isParentValueOnly);
  if (const auto* invocation = dyn_cast<clang::CallExpr>(expr))
    return isParentValueOnly && keepsNoAddress(*invocation);
  if (const auto* unary = dyn_cast<clang::UnaryOperator>(expr);
      unary && !unary->isIncrementDecrementOp())
    return false;
  if (isa<clang::ParenExpr, clang::FullExpr>(expr)) return isParentValueOnly;
  return isa<clang::UnaryOperator, clang::BinaryOperator, clang::ConditionalOperator,
             clang::UnaryExprOrTypeTraitExpr>(expr) &&
         (expr->isPRValue() || isParentValueOnly);
}

}  // namespace

VariableUses::VariableUses(const Syntax& syntax, const clang::FunctionDecl& function)
    : syntax_(syntax), function_(function) {
  scan(function.getBody(), true);
}

void VariableUses::scan(const clang::Stmt* stmt, bool valueOnly) {
  if (!stmt) return;
  stmt = syntax_.unwrap(stmt);
  if (const auto* name = dyn_cast<clang::DeclRefExpr>(stmt)) {
    noteName(name->getLocation(), name->getDecl()->getCanonicalDecl());
    if (!valueOnly || name->refersToEnclosingVariableOrCapture())
      escaping_.insert(variableOf(name));
    if (!loaded_.contains(name)) changing_.insert(variableOf(name));
  } else if (const auto* member = dyn_cast<clang::MemberExpr>(stmt)) {
    noteName(member->getMemberLoc(), member->getMemberDecl());
  } else if (const auto* declarations = dyn_cast<clang::DeclStmt>(stmt)) {
    for (const clang::Decl* declaration : declarations->decls())
      noteName(declaration->getLocation(), nullptr);
  }
  const auto* conversion = dyn_cast<clang::CastExpr>(stmt);
  if (conversion && conversion->getCastKind() == clang::CK_LValueToRValue) {
    const clang::Expr* operand = conversion->getSubExpr()->IgnoreParens();
    if (isa<clang::DeclRefExpr>(operand)) loaded_.insert(operand);
  }
  for (const clang::Stmt* child : stmt->children()) scan(child, isValueOnly(stmt, valueOnly));
}

int VariableUses::countDeclarations(const std::string& name) const {
  const std::function<int(const clang::DeclContext&)> count = [&](const clang::DeclContext& scope) {
    int found = 0;
    for (const clang::Decl* declaration : scope.decls()) {
      const auto* named = dyn_cast<clang::NamedDecl>(declaration);
      if (named && !isa<clang::ParmVarDecl>(named) && named->getNameAsString() == name) ++found;
      if (const auto* enumeration = dyn_cast<clang::EnumDecl>(declaration))
        found += count(*enumeration);
    }
    return found;
  };
  return count(function_) +
         static_cast<int>(llvm::count_if(function_.parameters(), [&](const auto* parameter) {
           return parameter->getName() == name;
         }));
}

void VariableUses::noteName(clang::SourceLocation location, const clang::Decl* meaning) {
  if (const std::optional<size_t> token = syntax_.findToken(location))
    meanings_.emplace(*token, meaning);
}

bool VariableUses::escapes(const clang::VarDecl* variable) const {
  // A constructor's initialisers, which are not part of its body, may bind its parameters.
  const bool mayBeBound =
      isa<clang::ParmVarDecl>(variable) && isa<clang::CXXConstructorDecl>(function_);
  return !variable->hasLocalStorage() || variable->getType()->isReferenceType() || mayBeBound ||
         variable->hasAttr<clang::CleanupAttr>() || escaping_.contains(variable);
}

bool VariableUses::isReadAfter(const clang::VarDecl* variable, const clang::Stmt* stmt) const {
  if (escapes(variable)) return true;
  const std::string name = variable->getNameAsString();
  const TokenRange body = syntax_.tokensOf(function_.getBody());
  for (const LoggedToken* pragma : syntax_.log.pragmasIn(body))
    if (mayRead(*pragma, name)) return true;

  std::set<size_t> mentions;
  for (size_t token = body.begin; token < body.end; ++token) {
    if (syntax_.log[token].text != name) continue;
    const auto meaning = meanings_.find(token);
    if (meaning == meanings_.end() || meaning->second == variable) mentions.insert(token);
  }
  return Liveness(syntax_, variable, std::move(mentions), stmt)
      .isLiveAfterTarget(function_.getBody());
}

}  // namespace lw
