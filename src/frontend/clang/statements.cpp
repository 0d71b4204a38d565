#include "frontend/clang/statements.h"

#include <clang/AST/Attr.h>

#include "frontend/clang/expressions.h"

namespace lw {
namespace {

using llvm::dyn_cast;
using llvm::isa;
using Statements = llvm::ArrayRef<const clang::Stmt*>;

const char* reasonAgainst(const clang::Stmt* stmt) {
  switch (stmt->getStmtClass()) {
    case clang::Stmt::BreakStmtClass: return "it leaves a loop with 'break'";
    case clang::Stmt::ReturnStmtClass: return "it leaves the loops with 'return'";
    case clang::Stmt::GotoStmtClass:
    case clang::Stmt::IndirectGotoStmtClass: return "it uses 'goto'";
    case clang::Stmt::ContinueStmtClass:
      return "'continue' is supported only in an 'if' directly in a loop's body";
    case clang::Stmt::WhileStmtClass:
    case clang::Stmt::DoStmtClass: return "it has a 'while' loop; only 'for' loops are supported";
    case clang::Stmt::CXXForRangeStmtClass: return "it has a range-based 'for' loop";
    case clang::Stmt::SwitchStmtClass: return "it has a 'switch'";
    case clang::Stmt::LabelStmtClass:
    case clang::Stmt::CaseStmtClass:
    case clang::Stmt::DefaultStmtClass: return "it has a label";
    default: return "this kind of statement is not supported";
  }
}

std::vector<const clang::Stmt*> statementsOf(const clang::Stmt* body) {
  if (const auto* block = dyn_cast<clang::CompoundStmt>(body))
    return {block->body_begin(), block->body_end()};
  return {body};
}

/// The operands of a chain of commas.
void splitCommas(const clang::Expr* expr, std::vector<const clang::Expr*>& parts) {
  const auto* comma = dyn_cast<clang::BinaryOperator>(expr->IgnoreParens());
  if (!comma || !comma->isCommaOp()) return parts.push_back(expr->IgnoreParens());
  splitCommas(comma->getLHS(), parts);
  splitCommas(comma->getRHS(), parts);
}

/// How a loop's third clause moves its counter.
struct Stepping {
  const clang::Expr* counter = nullptr;
  const clang::Expr* amount = nullptr;  ///< Null for one.
  bool isDown = false;
};

std::optional<Stepping> steppingOf(const clang::Expr* step) {
  if (const auto* unary = dyn_cast<clang::UnaryOperator>(step);
      unary && unary->isIncrementDecrementOp())
    return Stepping{unary->getSubExpr(), nullptr, unary->isDecrementOp()};
  const auto* assign = dyn_cast<clang::BinaryOperator>(step);
  if (!assign) return std::nullopt;
  const clang::Expr* counter = assign->getLHS();
  const clang::BinaryOperatorKind kind = assign->getOpcode();
  if (kind == clang::BO_AddAssign || kind == clang::BO_SubAssign)
    return Stepping{counter, assign->getRHS(), kind == clang::BO_SubAssign};
  const auto* sum = dyn_cast<clang::BinaryOperator>(assign->getRHS()->IgnoreParenImpCasts());
  if (kind != clang::BO_Assign || !sum || !sum->isAdditiveOp()) return std::nullopt;
  const bool isDown = sum->getOpcode() == clang::BO_Sub;
  if (variableOf(sum->getLHS()) == variableOf(counter))
    return Stepping{counter, sum->getRHS(), isDown};
  if (variableOf(sum->getRHS()) == variableOf(counter) && !isDown)
    return Stepping{counter, sum->getLHS()};
  return std::nullopt;
}

class StatementLowering {
 public:
  StatementLowering(const Syntax& syntax, const VariableUses& uses, const clang::Stmt* last,
                    bool inParallel, const PrivateVariables& privates)
      : syntax_(syntax),
        uses_(uses),
        last_(last),
        inParallel_(inParallel),
        privates_(privates),
        expressions_(syntax, uses, objects_) {}

  BoundRegion lower(Statements statements) { return objects_.bind(block(statements, false)); }

 private:
  Block block(Statements statements, bool isLoopBody) {
    const size_t scope = objects_.openScope();
    Block result;
    for (; !statements.empty(); statements = statements.drop_front()) {
      const clang::Stmt* stmt = syntax_.unwrap(statements.front());
      const auto* branch = dyn_cast<clang::IfStmt>(stmt);
      if (isLoopBody && branch && endsInContinue(branch)) {
        result.push_back({skippingIf(branch, statements.drop_front()), syntax_.lineOf(stmt)});
        break;
      }
      statement(stmt, result);
    }
    objects_.closeScope(scope);
    return result;
  }

  static bool endsInContinue(const clang::IfStmt* branch) {
    const std::vector<const clang::Stmt*> then = statementsOf(branch->getThen());
    return !branch->getElse() && !then.empty() && isa<clang::ContinueStmt>(then.back());
  }

  /// `if (c) { A; continue; } B` is `if (c) A else B`.
  If skippingIf(const clang::IfStmt* branch, Statements rest) {
    const std::vector<const clang::Stmt*> then = statementsOf(branch->getThen());
    If result{conditionOf(branch), block(Statements(then).drop_back(), true), block(rest, true)};
    if (!result.then.empty()) return result;
    return {make(Op::Not, {std::move(result.condition)}), std::move(result.otherwise)};
  }

  Expr conditionOf(const clang::IfStmt* branch) {
    if (branch->getInit() || branch->hasVarStorage() || branch->isConsteval())
      throw expressions_.refusal(branch, "an 'if' has more than a condition in its parentheses");
    return expressions_.value(branch->getCond());
  }

  void statement(const clang::Stmt* stmt, Block& out) {
    stmt = syntax_.unwrap(stmt);
    if (const auto* group = dyn_cast<clang::CompoundStmt>(stmt)) {
      for (const clang::Stmt* child : group->body()) statement(child, out);
    } else if (const auto* attributed = dyn_cast<clang::AttributedStmt>(stmt)) {
      statement(attributed->getSubStmt(), out);
    } else if (const auto* declarations = dyn_cast<clang::DeclStmt>(stmt)) {
      for (const clang::Decl* declaration : declarations->decls()) declare(declaration, stmt, out);
    } else if (const auto* loop = dyn_cast<clang::ForStmt>(stmt)) {
      forLoop(loop, out);
    } else if (const auto* branch = dyn_cast<clang::IfStmt>(stmt)) {
      If result{conditionOf(branch), block(branch->getThen(), false)};
      if (branch->getElse()) result.otherwise = block(branch->getElse(), false);
      out.push_back({std::move(result), syntax_.lineOf(stmt)});
    } else if (const auto* expr = dyn_cast<clang::Expr>(stmt)) {
      std::vector<const clang::Expr*> parts;
      splitCommas(expr, parts);
      for (const clang::Expr* part : parts) effect(part, out);
    } else if (!isa<clang::NullStmt>(stmt)) {
      throw expressions_.refusal(stmt, reasonAgainst(stmt));
    }
  }

  // ---- Declarations ----

  const clang::VarDecl* plainLocal(const clang::Decl* declaration, const clang::Stmt* where) const {
    const auto* local = dyn_cast<clang::VarDecl>(declaration);
    if (!local) throw expressions_.refusal(where, "it declares something other than a variable");
    const clang::QualType type = local->getType();
    const char* fault = !local->hasLocalStorage()              ? "is static or extern"
                        : type->isArrayType()                  ? "is an array"
                        : type->isReferenceType()              ? "is a reference"
                        : type->isBooleanType()                ? "is a Boolean"
                        : type->isVariablyModifiedType()       ? "has a variable-length type"
                        : type.isVolatileQualified()           ? "is volatile"
                        : local->hasAttr<clang::CleanupAttr>() ? "has a cleanup function"
                        : type->isPointerType() && !local->hasInit()
                            ? "is a pointer with no initialiser"
                            : nullptr;
    if (fault)
      throw expressions_.refusal(where, "the local '" + local->getNameAsString() + "' " + fault);
    if (mentions(local->getInit(), local))
      throw expressions_.refusal(
          where, "'" + local->getNameAsString() + "' is used in its own initialiser");
    return local;
  }

  static bool mentions(const clang::Stmt* stmt, const clang::VarDecl* variable) {
    return anyBelow(stmt, [&](const clang::Stmt* part) {
      const auto* name = dyn_cast<clang::DeclRefExpr>(part);
      return name && variableOf(name) == variable;
    });
  }

  Expr defineScalar(const clang::VarDecl* local, const clang::Stmt* where) {
    const Type type = expressions_.storedType(local->getType(), where);
    Expr result = variable(objects_.declare(local->getNameAsString()), type);
    expressions_.define(local, result);
    return result;
  }

  void declare(const clang::Decl* declaration, const clang::Stmt* where, Block& out) {
    const clang::VarDecl* local = plainLocal(declaration, where);
    const int line = syntax_.lineOf(local->getLocation());
    if (local->getType()->isPointerType()) {
      // The pointer keeps the offsets that it was made with, whatever happens to their operands.
      Place target = expressions_.pointee(local->getInit());
      for (Dimension& dimension : target.dimensions)
        if (dimension.subscript && dimension.subscript->op != Op::Constant)
          dimension.subscript = temporary(local->getNameAsString() + "_offset",
                                          cast(Type::I64, *dimension.subscript), line, out);
      return expressions_.define(local, std::move(target));
    }
    const Expr scalar = defineScalar(local, where);
    out.push_back({Declare{scalar.name, scalar.type}, line});
    if (!local->hasInit()) return;
    Expr value = operand(local->getInit(), out);
    out.push_back({Assign{scalar, std::move(value)}, line});
  }

  /// OpenMP's private copy of a variable, which starts with no value.
  void declarePrivate(const clang::VarDecl* original, const clang::Stmt* where, Block& out) {
    const Expr scalar = defineScalar(original, where);
    out.push_back({Declare{scalar.name, scalar.type}, syntax_.lineOf(where)});
  }

  Expr temporary(const std::string& name, Expr value, int line, Block& out) {
    Expr result = variable(objects_.declare(name), value.type);
    out.push_back({Declare{result.name, result.type}, line});
    out.push_back({Assign{result, std::move(value)}, line});
    return result;
  }

  // ---- Assignments ----

  Expr target(const clang::Expr* lvalue) {
    const clang::QualType type = lvalue->getType();
    if (type->isBooleanType()) throw expressions_.refusal(lvalue, "it stores to a Boolean");
    Expr result = expressions_.object(lvalue);
    const clang::VarDecl* named = variableOf(lvalue);
    if (named && expressions_.isLocal(named)) return result;
    if (named && type->isEnumeralType())
      throw expressions_.refusal(lvalue, "it stores to a variable of an enumeration");
    if (named && !isReadAfter_.contains(named))
      isReadAfter_[named] = uses_.isReadAfter(named, last_);
    objects_.noteStore(result, {.isRead = !named || isReadAfter_[named], .isShared = inParallel_});
    return result;
  }

  /// `target op right`, worked out in the type `common` and converted back.
  static Expr updated(const Expr& target, Op op, Type common, Expr right) {
    if (op != Op::ShiftLeft && op != Op::ShiftRight) right = cast(common, std::move(right));
    return cast(target.type, make(op, {cast(common, target), std::move(right)}));
  }

  Assign assignment(const clang::BinaryOperator* assign, Block& out) {
    Assign result{target(assign->getLHS()), operand(assign->getRHS(), out)};
    if (const auto* compound = dyn_cast<clang::CompoundAssignOperator>(assign)) {
      const auto kind = clang::BinaryOperator::getOpForCompoundAssignment(assign->getOpcode());
      result.value = updated(result.target, expressions_.operatorOf(kind, assign),
                             expressions_.storedType(compound->getComputationResultType(), assign),
                             result.value);
    }
    return result;
  }

  /// The right side of an assignment, which may be an assignment itself.
  Expr operand(const clang::Expr* expr, Block& out) {
    const auto* inner = dyn_cast<clang::BinaryOperator>(expr->IgnoreParenImpCasts());
    if (!inner || !inner->isAssignmentOp()) return expressions_.value(expr);
    const int line = syntax_.lineOf(inner);
    Assign assign = assignment(inner, out);
    // An element is not read back, as the store may have changed its own subscripts.
    const bool readsBack = assign.value.op != Op::Constant && variableOf(inner->getLHS());
    if (!readsBack && assign.value.op != Op::Constant)
      assign.value = temporary("assigned", std::move(assign.value), line, out);
    out.push_back({assign, line});
    return cast(expressions_.storedType(expr->getType(), expr),
                readsBack ? assign.target : assign.value);
  }

  void effect(const clang::Expr* expr, Block& out) {
    const int line = syntax_.lineOf(expr);
    if (const auto* assign = dyn_cast<clang::BinaryOperator>(expr);
        assign && assign->isAssignmentOp()) {
      Assign result = assignment(assign, out);
      out.push_back({std::move(result), line});
    } else if (const auto* step = dyn_cast<clang::UnaryOperator>(expr);
               step && step->isIncrementDecrementOp()) {
      const Expr object = target(step->getSubExpr());
      const Type common = bytesOf(object.type) < 4 ? Type::I32 : object.type;
      const Expr one = isFloat(common) ? real(1, common) : integer(1, common);
      out.push_back({Assign{object, updated(object, step->isIncrementOp() ? Op::Add : Op::Subtract,
                                            common, one)},
                     line});
    } else if (const auto* invocation = dyn_cast<clang::CallExpr>(expr->IgnoreParenCasts())) {
      const clang::FunctionDecl* callee = invocation->getDirectCallee();
      throw expressions_.refusal(
          expr, "it calls " + (callee ? "'" + callee->getNameAsString() + "'" : "a function"));
    } else if (expr->HasSideEffects(syntax_.ast)) {
      throw expressions_.refusal(expr, "a statement is more than a plain assignment");
    }
  }

  // ---- Loops ----

  int64_t stepOf(const Stepping& stepping, const clang::Stmt* loop) {
    const clang::QualType type = stepping.counter->getType();
    const Expr amount = stepping.amount ? expressions_.value(stepping.amount) : integer(1);
    if (amount.op != Op::Constant || isFloat(amount.type))
      throw expressions_.refusal(loop, "a loop's step is not an integer constant");
    // The sum is cut to the counter's width, so `u += -1` counts down.
    const auto bits = static_cast<uint64_t>(amount.bits);
    const int64_t step =
        llvm::SignExtend64(stepping.isDown ? -bits : bits, syntax_.ast.getTypeSize(type));
    if (step == 0) throw expressions_.refusal(loop, "a loop's step is zero");
    return step;
  }

  /// Lowers all of a loop's first clause but the part that sets the counter, and returns the value
  /// that this part gives it, if there is one.
  const clang::Expr* initialise(const clang::Stmt* init, const clang::VarDecl* counter,
                                Block& out) {
    const clang::Expr* first = nullptr;
    const auto checkOrder = [&](const clang::Stmt* later) {
      if (first && (!first->isEvaluatable(syntax_.ast) || mentions(later, counter)))
        throw expressions_.refusal(init,
                                   "a loop's first clause does more after setting the counter");
    };
    if (const auto* declarations = llvm::dyn_cast_or_null<clang::DeclStmt>(init)) {
      for (const clang::Decl* declaration : declarations->decls()) {
        const clang::Expr* value = plainLocal(declaration, init)->getInit();
        checkOrder(value);
        if (declaration == counter && value)
          first = value;
        else
          declare(declaration, init, out);
      }
    } else if (const auto* expr = llvm::dyn_cast_or_null<clang::Expr>(init)) {
      std::vector<const clang::Expr*> parts;
      splitCommas(expr, parts);
      for (const clang::Expr* part : parts) {
        checkOrder(part);
        const auto* assign = dyn_cast<clang::BinaryOperator>(part);
        if (assign && assign->getOpcode() == clang::BO_Assign &&
            variableOf(assign->getLHS()) == counter)
          first = assign->getRHS();
        else
          effect(part, out);
      }
    }
    return first;
  }

  void forLoop(const clang::ForStmt* loop, Block& out) {
    const std::optional<Stepping> stepping =
        loop->getInc() ? steppingOf(loop->getInc()->IgnoreParens()) : std::nullopt;
    const clang::VarDecl* counter = stepping ? variableOf(stepping->counter) : nullptr;
    if (!counter || !stepping->counter->getType()->isIntegerType())
      throw expressions_.refusal(loop, "a loop does not step one integer counter by adding to it");
    if (!loop->getCond() || loop->getConditionVariable())
      throw expressions_.refusal(loop, "a loop has no plain condition");

    For result;
    const clang::Expr* first = initialise(loop->getInit(), counter, out);
    if (first) result.first = expressions_.value(first);
    const size_t scope = objects_.openScope();
    const auto own = privates_.find(loop);
    const bool hasPrivates = own != privates_.end();
    const ExpressionLowering::Locals outside = expressions_.locals();
    result.declares =
        first && (first == counter->getInit() || (hasPrivates && own->second.counter));
    result.counter = result.declares ? defineScalar(counter, loop) : target(stepping->counter);
    objects_.noteCounter(result.counter);
    if (!first) result.first = result.counter;
    result.condition = expressions_.value(loop->getCond());
    result.step = stepOf(*stepping, loop);
    if (hasPrivates) {
      result.sharing.emplace();
      for (const clang::VarDecl* copy : own->second.variables)
        declarePrivate(copy, loop, result.body);
    }
    std::ranges::move(block(statementsOf(syntax_.unwrap(loop->getBody())), true),
                      std::back_inserter(result.body));
    if (hasPrivates) expressions_.restore(outside);
    objects_.closeScope(scope);
    out.push_back({std::move(result), syntax_.lineOf(loop)});
  }

  const Syntax& syntax_;
  const VariableUses& uses_;
  const clang::Stmt* last_;
  bool inParallel_;
  const PrivateVariables& privates_;
  ObjectTable objects_;
  ExpressionLowering expressions_;
  std::map<const clang::VarDecl*, bool> isReadAfter_;
};

}  // namespace

BoundRegion lowerStatements(const std::vector<const clang::Stmt*>& statements, const Syntax& syntax,
                            const VariableUses& uses, bool inParallel,
                            const PrivateVariables& privates) {
  return StatementLowering(syntax, uses, statements.back(), inParallel, privates).lower(statements);
}

}  // namespace lw
