// Expressions whose value is a number.

#include "frontend/body/fold.h"
#include "frontend/clang/lowering.h"

namespace lw {

using llvm::dyn_cast;
using llvm::isa;

void Lowering::Unsequenced::next(const std::vector<Expr*>& result) {
  const Stretch statements = emitter_.since(std::exchange(position_, emitter_.position()));
  std::set<std::string> stored = namesStored(statements), used;
  forEachExpr(statements, [&](const Expr& expr) { addNames(expr, used); });
  for (const Expr* expr : result) addNames(*expr, used);

  for (const std::string& name : used) {
    if (!stored_.contains(name) && !(stored.contains(name) && used_.contains(name))) continue;
    const std::string wanted = Emitter::wantedName(name);
    throw emitter_.refusal("one operand changes " + inQuotes(wanted.empty() ? name : wanted) +
                               " and another uses it, in an order that compilers may disagree on",
                           "split the expression into statements");
  }
  stored_.merge(stored);
  used_.merge(used);
}

Type Lowering::storedType(clang::QualType type) const {
  if (type.isVolatileQualified())
    throw refusal("it uses a volatile object",
                  "copy the value into a plain variable before the nest");
  if (type->isPointerType())
    throw refusal("it uses a pointer as a number", "work with subscripts, not addresses");
  if (type->isAnyComplexType())
    throw refusal("it uses complex numbers", "write out the real and the imaginary parts");
  if (!type.hasAddressSpace()) {
    if (type->isSpecificBuiltinType(clang::BuiltinType::Float)) return Type::F32;
    if (type->isSpecificBuiltinType(clang::BuiltinType::Double)) return Type::F64;
    if (type->isIntegralOrEnumerationType() && !type->isBitIntType() && bytesIn(type) <= 8)
      return integerType(static_cast<int>(bytesIn(type)), type->isSignedIntegerOrEnumerationType());
  }
  throw refusal(
      "the type " + inQuotes(type.getUnqualifiedType().getAsString()) + " is not supported",
      "use float, double or the standard integer types in the nest");
}

Type Lowering::valueType(clang::QualType type) const {
  const Type stored = storedType(type);
  return type->isBooleanType() ? Type::I32 : stored;
}

Op Lowering::operatorOf(clang::BinaryOperatorKind kind) const {
  switch (kind) {
    case clang::BO_Add: return Op::Add;
    case clang::BO_Sub: return Op::Subtract;
    case clang::BO_Mul: return Op::Multiply;
    case clang::BO_Div: return Op::Divide;
    case clang::BO_Rem: return Op::Remainder;
    case clang::BO_Shl: return Op::ShiftLeft;
    case clang::BO_Shr: return Op::ShiftRight;
    case clang::BO_And: return Op::BitAnd;
    case clang::BO_Or: return Op::BitOr;
    case clang::BO_Xor: return Op::BitXor;
    case clang::BO_LT: return Op::Less;
    case clang::BO_LE: return Op::LessEqual;
    case clang::BO_GT: return Op::Greater;
    case clang::BO_GE: return Op::GreaterEqual;
    case clang::BO_EQ: return Op::Equal;
    case clang::BO_NE: return Op::NotEqual;
    case clang::BO_LAnd: return Op::And;
    case clang::BO_LOr: return Op::Or;
    default:
      throw refusal("the operator " + inQuotes(clang::BinaryOperator::getOpcodeStr(kind)) +
                        " is not supported",
                    "move that out of the nest, or mark a loop that does not hold it");
  }
}

std::optional<Expr> Lowering::constant(const clang::Expr* expr) const {
  clang::Expr::EvalResult result;
  if (!expr->EvaluateAsRValue(result, syntax_.ast) || result.HasSideEffects ||
      result.HasUndefinedBehavior)
    return std::nullopt;
  const Type type = valueType(expr->getType());
  if (result.Val.isFloat()) return real(result.Val.getFloat().convertToDouble(), type);
  if (!result.Val.isInt()) return std::nullopt;
  return integer(result.Val.getInt().extOrTrunc(64).getSExtValue(), type);
}

/// Skips the nodes that only wrap another.
const clang::Expr* Lowering::bare(const clang::Expr* expr) const {
  expr = expr->IgnoreParens();
  if (const auto* full = dyn_cast<clang::FullExpr>(expr)) return bare(full->getSubExpr());
  if (const auto* argument = dyn_cast<clang::CXXDefaultArgExpr>(expr))
    return bare(argument->getExpr());
  if (const auto* init = dyn_cast<clang::CXXDefaultInitExpr>(expr)) return bare(init->getExpr());
  if (const auto* parameter = dyn_cast<clang::SubstNonTypeTemplateParmExpr>(expr))
    return bare(parameter->getReplacement());
  if (const auto* rewritten = dyn_cast<clang::CXXRewrittenBinaryOperator>(expr))
    return bare(rewritten->getSemanticForm());
  if (const auto* list = dyn_cast<clang::InitListExpr>(expr);
      list && list->getNumInits() == 1 && list->isTransparent())
    return bare(list->getInit(0));
  if (isa<clang::CXXBindTemporaryExpr>(expr)) checkLifetime(expr->getType());
  if (isa<clang::CXXThrowExpr>(expr))
    throw refusal("it throws an exception", "set a flag in the nest, and throw after it");
  return expr;
}

Expr Lowering::value(const clang::Expr* expr) {
  const clang::Expr* inner = bare(expr);
  valueType(expr->getType());
  if (std::optional<Expr> known = constant(expr)) return *known;
  Expr result;
  Block effects = emitter_.straight([&] { result = unfoldedValue(inner); });
  foldInto(effects, result);
  emitter_.append(std::move(effects));
  return result;
}

Expr Lowering::unfoldedValue(const clang::Expr* expr) {
  noteLine(expr);
  if (const auto* choice = dyn_cast<clang::ConditionalOperator>(expr))
    return conditional(
        condition(choice->getCond()), [&] { return value(choice->getTrueExpr()); },
        [&] { return value(choice->getFalseExpr()); }, Op::Select);
  if (const auto* operation = dyn_cast<clang::BinaryOperator>(expr)) return binary(operation);
  if (const auto* operation = dyn_cast<clang::UnaryOperator>(expr);
      operation && operation->getOpcode() != clang::UO_Deref)
    return unary(operation);
  if (expr->isGLValue()) return read(place(expr), expr->getType());
  if (const auto* conversion = dyn_cast<clang::CastExpr>(expr)) return converted(conversion);
  if (const auto* invocation = dyn_cast<clang::CallExpr>(expr)) {
    if (std::optional<Expr> known = libraryValue(invocation)) return *known;
    return read(resultOf(invocation), expr->getType());
  }
  // In C, a member of a struct that a function returns is not an lvalue.
  if (isa<clang::MemberExpr>(expr)) return read(place(expr), expr->getType());
  if (const auto* block = dyn_cast<clang::StmtExpr>(expr)) {
    const Statements statements(block->getSubStmt()->body_begin(), block->getSubStmt()->size());
    if (const auto* last = dyn_cast<clang::Expr>(statements.back())) {
      for (const clang::Stmt* stmt : statements.drop_back()) statement(stmt);
      return value(last);
    }
  }
  throw refusal("this kind of expression is not supported",
                "move that out of the nest, or mark a loop that does not hold it");
}

Expr Lowering::converted(const clang::CastExpr* conversion) {
  const clang::Expr* operand = conversion->getSubExpr();
  switch (conversion->getCastKind()) {
    case clang::CK_LValueToRValue:
    case clang::CK_NoOp:
    case clang::CK_UserDefinedConversion:
    case clang::CK_IntegralCast:
    case clang::CK_IntegralToFloating:
    case clang::CK_FloatingToIntegral:
    case clang::CK_FloatingCast: return cast(valueType(conversion->getType()), value(operand));
    case clang::CK_IntegralToBoolean:
    case clang::CK_FloatingToBoolean: return isNonZero(value(operand));
    case clang::CK_PointerToBoolean: return addresses().isNotNull(pointee(operand));
    case clang::CK_PointerToIntegral:
      throw refusal("it uses a pointer as a number", "work with subscripts, not addresses");
    default:
      storedType(operand->getType());
      throw refusal("this kind of conversion is not supported",
                    "move that out of the nest, or mark a loop that does not hold it");
  }
}

Expr Lowering::unary(const clang::UnaryOperator* operation) {
  const clang::Expr* operand = operation->getSubExpr();
  switch (operation->getOpcode()) {
    case clang::UO_Plus: return value(operand);
    case clang::UO_Minus: return make(Op::Negate, {value(operand)});
    case clang::UO_Not: return make(Op::Complement, {value(operand)});
    case clang::UO_LNot: return make(Op::Not, {condition(operand)});
    default: break;
  }
  if (!operation->isIncrementDecrementOp())
    throw refusal("this operator is not supported",
                  "move that out of the nest, or mark a loop that does not hold it");
  const Target target = fixed(place(operand));
  Expr result = read(target, operand->getType());
  if (operation->isPostfix()) result = emitter_.keep("old", result);
  increment(target, operation);
  return result;
}

Expr Lowering::binary(const clang::BinaryOperator* operation) {
  const clang::Expr *left = operation->getLHS(), *right = operation->getRHS();
  if (operation->isAssignmentOp()) {
    Expr stored;
    assignment(operation, false, &stored);
    return stored;
  }
  if (operation->isCommaOp()) {
    discard(left);
    return value(right);
  }
  const Op op = operatorOf(operation->getOpcode());
  if (operation->isLogicalOp()) {
    const std::function<Expr()> second = [&] { return condition(right); },
                                decided = [&] { return truthValue(op == Op::Or); };
    return conditional(condition(left), op == Op::And ? second : decided,
                       op == Op::And ? decided : second, op);
  }
  if (isPointer(left->getType())) return pointerOperation(operation);

  Unsequenced operands(emitter_);
  Expr a = value(left);
  operands.next({&a});
  Expr b = value(right);
  operands.next({&b});
  // C++ compares scoped enumerations without promoting them.
  if (isComparison(op) && bytesOf(a.type) < 4)
    return make(op, {cast(Type::I32, a), cast(Type::I32, b)});
  return make(op, {std::move(a), std::move(b)});
}

Expr Lowering::pointerOperation(const clang::BinaryOperator* operation) {
  Unsequenced operands(emitter_);
  Target a = pointee(operation->getLHS());
  operands.next(exprsIn(a));
  Target b = pointee(operation->getRHS());
  operands.next(exprsIn(b));
  const clang::QualType element = operation->getLHS()->getType()->getPointeeType();
  return addresses().combine(operatorOf(operation->getOpcode()), a, b,
                             element.isNull() ? 0 : bytesIn(element));
}

Expr Lowering::condition(const clang::Expr* expr) {
  if (!isPointer(expr->getType())) return value(expr);
  return addresses().isNotNull(pointee(expr));
}

/// `?:`, `&&` or `||`; an `if` where an arm needs statements.
Expr Lowering::conditional(Expr test, const std::function<Expr()>& then,
                           const std::function<Expr()>& otherwise, Op op) {
  const auto asResult = [&](const Expr& arm) { return op == Op::Select ? arm : isNonZero(arm); };
  if (test.op == Op::Constant && !isFloat(test.type))
    return asResult(test.bits != 0 ? then() : otherwise());
  Expr a, b;
  If branch{std::move(test), emitter_.conditional([&] { a = then(); }),
            emitter_.conditional([&] { b = otherwise(); })};
  if (branch.then.empty() && branch.otherwise.empty())
    return op == Op::Select ? make(op, {branch.condition, a, b})
                            : make(op, {branch.condition, op == Op::And ? a : b});
  Expr result = locals_.number(locals_.create("chosen"), asResult(a).type);
  branch.then.push_back({Assign{result, asResult(a)}, emitter_.line});
  branch.otherwise.push_back({Assign{result, asResult(b)}, emitter_.line});
  emitter_.add(std::move(branch));
  return result;
}

}  // namespace lw
