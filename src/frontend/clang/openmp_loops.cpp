#include "frontend/clang/openmp_loops.h"

#include <clang/AST/ExprCXX.h>
#include <clang/AST/StmtCXX.h>

namespace lw {
namespace {

using llvm::dyn_cast;
using llvm::dyn_cast_or_null;

Refusal notCanonical(const Syntax& syntax, const clang::Stmt& loop) {
  return {syntax.lineOf(&loop),
          llvm::isa<clang::CXXForRangeStmt>(loop)
              ? "a range-based 'for' under OpenMP is not supported"
              : "a loop under OpenMP is not a plain 'for' loop over integers",
          "write it as `for (int i = first; i < end; i++)`, and index with the counter"};
}

/// A loop's first clause: `counter = first`, or a declaration.
struct Start {
  const clang::VarDecl* counter = nullptr;
  const clang::Expr* first = nullptr;
};

Start startOf(const Syntax& syntax, const clang::ForStmt& loop) {
  Start start;
  if (const auto* declaration = dyn_cast_or_null<clang::DeclStmt>(loop.getInit());
      declaration && declaration->isSingleDecl()) {
    start.counter = dyn_cast<clang::VarDecl>(declaration->getSingleDecl());
    start.first = start.counter ? start.counter->getInit() : nullptr;
  } else if (const auto* assign = dyn_cast_or_null<clang::BinaryOperator>(loop.getInit());
             assign && assign->getOpcode() == clang::BO_Assign) {
    start = {variableOf(assign->getLHS()), assign->getRHS()};
  }
  if (!start.counter || !start.first || !start.counter->getType()->isIntegerType())
    throw notCanonical(syntax, loop);
  return start;
}

/// 0 unless it is a constant.
int64_t stepOf(const clang::ASTContext& ast, const clang::Expr* step,
               const clang::VarDecl* counter) {
  if (const auto* unary = dyn_cast<clang::UnaryOperator>(step))
    return unary->isIncrementOp() ? 1 : unary->isDecrementOp() ? -1 : 0;
  const auto* update = dyn_cast<clang::BinaryOperator>(step);
  if (update && update->getOpcode() == clang::BO_Assign)
    update = dyn_cast<clang::BinaryOperator>(update->getRHS()->IgnoreParenImpCasts());
  if (!update) return 0;
  const clang::Expr* amount =
      variableOf(update->getLHS()) == counter ? update->getRHS() : update->getLHS();
  clang::Expr::EvalResult result;
  if (amount->isInstantiationDependent() || !amount->EvaluateAsInt(result, ast)) return 0;
  const int64_t value = llvm::SignExtend64(result.Val.getInt().extOrTrunc(64).getZExtValue(),
                                           ast.getTypeSize(counter->getType()));
  const bool isDown =
      update->getOpcode() == clang::BO_Sub || update->getOpcode() == clang::BO_SubAssign;
  return isDown ? -value : value;
}

/// Whether the statement does anything with the variable but read it.
bool mayChange(const clang::Stmt* stmt, const clang::VarDecl* variable) {
  int otherUses = 0;
  anyBelow(stmt, [&](const clang::Stmt* part) {
    const auto* use = dyn_cast<clang::DeclRefExpr>(part);
    const auto* read = dyn_cast<clang::ImplicitCastExpr>(part);
    if (use && variableOf(use) == variable) ++otherUses;
    if (read && read->getCastKind() == clang::CK_LValueToRValue && variableOf(read) == variable)
      --otherUses;
    return false;
  });
  return otherUses != 0;
}

class LoopFinder {
 public:
  LoopFinder(const Syntax& syntax, llvm::ArrayRef<const clang::Stmt*> region, bool simdOnly)
      : syntax_(syntax), region_(region), simdOnly_(simdOnly) {}

  void visit(const clang::Stmt* stmt) {
    if (!stmt || llvm::isa<clang::Expr>(stmt)) return;
    if (llvm::isa<clang::ForStmt, clang::CXXForRangeStmt>(stmt)) {
      const Pragmas pragmas = loopDirectives(syntax_.pragmasOn(stmt));
      llvm::append_range(found_.pragmas, pragmas);
      if (std::optional<OpenMpLoop> directive = readOpenMpLoop(pragmas, simdOnly_)) {
        const auto* loop = dyn_cast<clang::ForStmt>(stmt);
        if (!loop) throw notCanonical(syntax_, *stmt);
        add(*loop, std::move(*directive));
      }
    }
    for (const clang::Stmt* child : stmt->children()) visit(child);
  }

  OpenMpLoops result() && { return std::move(found_); }

 private:
  void add(const clang::ForStmt& outermost, OpenMpLoop directive) {
    std::set<const clang::VarDecl*> counters;
    const clang::ForStmt* loop = &outermost;
    for (size_t level = 0; level < directive.collapse; ++level) {
      if (level > 0) loop = &nestedIn(*loop);
      const clang::VarDecl* counter = startOf(syntax_, *loop).counter;
      counters.insert(counter);
      found_.privates[loop].counter =
          llvm::is_contained(directive.privates, counter->getName()) ||
          (!directive.keepsCounter &&
           !llvm::is_contained(directive.lastprivates, counter->getName()));
    }
    for (const std::string& name : directive.privates)
      if (const clang::VarDecl* variable = copied(outermost, name, directive.line);
          variable && !counters.contains(variable))
        found_.privates[loop].variables.push_back(variable);
    if (directive.kind != OpenMpLoop::Kind::Team) {
      for (std::vector<std::string>* names : {&directive.firstprivates, &directive.lastprivates})
        llvm::erase_if(*names, [&](const std::string& name) {
          const clang::VarDecl* variable = copied(outermost, name, directive.line);
          return !variable || isFixedPointer(outermost, variable);
        });
      for (const auto& reduction : directive.reductions)
        checkReduced(outermost, reduction.first, directive.line);
    }
    found_.directives.push_back(std::move(directive));
  }

  const clang::ForStmt& nestedIn(const clang::ForStmt& loop) const {
    const clang::Stmt* body = syntax_.unwrap(loop.getBody());
    for (const clang::CompoundStmt* block;
         (block = dyn_cast<clang::CompoundStmt>(body)) && block->size() == 1;)
      body = syntax_.unwrap(block->body_front());
    if (const auto* inner = dyn_cast<clang::ForStmt>(body)) return *inner;
    if (llvm::isa<clang::CXXForRangeStmt>(body)) throw notCanonical(syntax_, *body);
    throw Refusal(syntax_.lineOf(&loop),
                  "the loops that 'collapse' covers are not perfectly nested",
                  "collapse fewer loops");
  }

  bool declares(const clang::Stmt* stmt, const clang::VarDecl* variable) const {
    const std::optional<size_t> token = syntax_.findToken(variable->getLocation());
    return token && syntax_.tokensOf(stmt).contains({*token, *token + 1});
  }

  /// Where the loop names what a clause does: a variable from outside it, or a member of `*this`.
  std::vector<const clang::Expr*> usesOf(const clang::ForStmt& loop,
                                         const std::string& name) const {
    std::vector<const clang::Expr*> uses;
    anyBelow(&loop, [&](const clang::Stmt* part) {
      const auto* member = dyn_cast<clang::MemberExpr>(part);
      if (member && member->isImplicitAccess() &&
          member->getMemberDecl()->getNameAsString() == name)
        uses.push_back(member);
      const auto* use = dyn_cast<clang::DeclRefExpr>(part);
      const clang::VarDecl* variable = use ? variableOf(use) : nullptr;
      if (variable && variable->getNameAsString() == name && !declares(&loop, variable))
        uses.push_back(use);
      return false;
    });
    return uses;
  }

  /// The variable that a clause makes a copy of, or null if the loop does not use it.
  const clang::VarDecl* copied(const clang::ForStmt& loop, const std::string& name,
                               int line) const {
    const clang::VarDecl* variable = nullptr;
    for (const clang::Expr* use : usesOf(loop, name)) {
      variable = variableOf(use);
      if (!variable || llvm::cast<clang::DeclRefExpr>(use)->hasQualifier() ||
          variable->getType()->isReferenceType() || !variable->getType().isTrivialType(syntax_.ast))
        throw Refusal(line,
                      "OpenMP makes a copy of '" + name +
                          "', which is a member, a reference or an object with a constructor",
                      "use a plain local variable in the clause");
    }
    return variable;
  }

  void checkReduced(const clang::ForStmt& loop, const std::string& name, int line) const {
    for (const clang::Expr* use : usesOf(loop, name)) {
      const clang::Type* element = use->getType().getTypePtr();
      while (element->isPointerType() || element->isArrayType())
        element = element->getPointeeOrArrayElementType();
      if (!element->isBuiltinType())
        throw Refusal(line, "the reduction of '" + name + "' has a declared operator",
                      "reduce each number in a variable of its own");
      if (const clang::VarDecl* variable = variableOf(use); variable && isSetInRegion(variable))
        throw Refusal(line,
                      "the reduction goes through '" + name + "', which the region itself sets",
                      "set it before the region, or mark the loop alone");
    }
  }

  /// Lowering replaces such a pointer or reference by what it leads to, which no clause names.
  bool isSetInRegion(const clang::VarDecl* variable) const {
    const bool isPointer = variable->getType()->isPointerType();
    if (!isPointer && !variable->getType()->isReferenceType()) return false;
    return llvm::any_of(region_, [&](const clang::Stmt* stmt) {
      return declares(stmt, variable) || (isPointer && mayChange(stmt, variable));
    });
  }

  /// A copy of a pointer that the loop does not change is as good as the pointer.
  bool isFixedPointer(const clang::ForStmt& loop, const clang::VarDecl* variable) const {
    if (!variable->getType()->isPointerType()) return false;
    if (!mayChange(&loop, variable)) return true;
    throw Refusal(
        syntax_.lineOf(&loop),
        "each thread changes its own copy of the pointer '" + variable->getNameAsString() + "'",
        "leave the pointer as it is, and index it with the counter");
  }

  const Syntax& syntax_;
  llvm::ArrayRef<const clang::Stmt*> region_;
  bool simdOnly_;
  OpenMpLoops found_;
};

}  // namespace

OpenMpLoops findOpenMpLoops(const Syntax& syntax, const std::vector<const clang::Stmt*>& statements,
                            bool simdOnly) {
  LoopFinder finder(syntax, statements, simdOnly);
  for (const clang::Stmt* stmt : statements) finder.visit(stmt);
  return std::move(finder).result();
}

MarkedRegion::Team readTeamLoop(const Syntax& syntax, const clang::ForStmt& loop,
                                SourceEditor& editor) {
  const auto [counter, first] = startOf(syntax, loop);
  const clang::QualType type = counter->getType().getCanonicalType().getUnqualifiedType();
  const auto* test = dyn_cast_or_null<clang::BinaryOperator>(loop.getCond());
  if (!type->isBuiltinType() || !test || !test->isComparisonOp() || !loop.getInc() ||
      llvm::isa<clang::InitListExpr>(first))
    throw notCanonical(syntax, loop);
  const bool isOnLeft = variableOf(test->getLHS()) == counter;
  const int64_t step = stepOf(syntax.ast, loop.getInc()->IgnoreParens(), counter);
  if (step == 0 || (!isOnLeft && variableOf(test->getRHS()) != counter))
    throw notCanonical(syntax, loop);
  // OpenMP counts the iterations beforehand, where a share tests the value after its last one.
  const bool isNarrow = syntax.ast.getTypeSize(type) < syntax.ast.getTypeSize(syntax.ast.IntTy);
  if (std::abs(step) > 1 && (isNarrow || (step < 0 && type->isUnsignedIntegerType())))
    throw Refusal(syntax.lineOf(&loop), "the counter of 'omp for' may wrap around at its last step",
                  "count with an `int` or a `long`");

  const TeamLoop header{
      .type = type.getAsString(syntax.ast.getPrintingPolicy()),
      .counter = counter->getNameAsString(),
      .first = editor.copy(syntax.tokensOf(first)),
      .bound = editor.copy(syntax.tokensOf(isOnLeft ? test->getRHS() : test->getLHS())),
      .reachesBound = test->getOpcode() == clang::BO_LE || test->getOpcode() == clang::BO_GE,
      .declaresCounter = llvm::isa<clang::DeclStmt>(loop.getInit()),
      .step = step};
  return {header, editor.before(syntax.tokensOf(&loop).begin),
          editor.after(*syntax.findToken(loop.getRParenLoc()))};
}

}  // namespace lw
