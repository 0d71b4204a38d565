#include "frontend/clang/expressions.h"

#include <clang/AST/Attr.h>
#include <clang/AST/ExprCXX.h>

#include "ir/math.h"

namespace lw {
namespace {

using llvm::dyn_cast;
using llvm::isa;

constexpr const char* kSideEffect = "an assignment or increment is part of a larger expression";

std::string inQuotes(llvm::StringRef name) { return "'" + name.str() + "'"; }

Expr zero(Type type) { return isFloat(type) ? real(0, type) : integer(0, type); }

/// The name in C's maths library of a function that is known to be from there, else empty.
std::string libraryNameOf(const clang::FunctionDecl& function) {
  if (!function.getIdentifier()) return "";
  const clang::SourceManager& sources = function.getASTContext().getSourceManager();
  const clang::FunctionDecl* definition = nullptr;
  if (function.isDefined(definition) && !sources.isInSystemHeader(definition->getLocation()))
    return "";
  llvm::StringRef name = function.getName();
  if (function.isInStdNamespace()) {
    const bool isSingle =
        function.getReturnType()->isSpecificBuiltinType(clang::BuiltinType::Float);
    return (name == "abs" ? "fabs" : name.str()) + (isSingle ? "f" : "");
  }
  name.consume_front("__builtin_");
  return function.getBuiltinID() != 0 ? name.str() : "";
}

}  // namespace

// ---- Types and values ----

Type ExpressionLowering::storedType(clang::QualType type, const clang::Stmt* where) const {
  if (type.isVolatileQualified()) throw refusal(where, "it uses a volatile object");
  if (type->isPointerType()) throw refusal(where, "it changes a pointer, or uses one as a value");
  if (!type.hasAddressSpace()) {
    if (type->isSpecificBuiltinType(clang::BuiltinType::Float)) return Type::F32;
    if (type->isSpecificBuiltinType(clang::BuiltinType::Double)) return Type::F64;
    if (type->isIntegralOrEnumerationType() && !type->isBitIntType() &&
        syntax_.ast.getTypeSize(type) <= 64)
      return integerType(static_cast<int>(syntax_.ast.getTypeSize(type) / 8),
                         type->isSignedIntegerOrEnumerationType());
  }
  throw refusal(
      where, "the type " + inQuotes(type.getUnqualifiedType().getAsString()) + " is not supported");
}

Type ExpressionLowering::valueType(const clang::Expr* expr) const {
  return expr->getType()->isBooleanType() ? Type::I32 : storedType(expr->getType(), expr);
}

Op ExpressionLowering::operatorOf(clang::BinaryOperatorKind kind, const clang::Stmt* where) const {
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
    default: break;
  }
  if (clang::BinaryOperator::isAssignmentOp(kind)) throw refusal(where, kSideEffect);
  throw refusal(where, "the operator " + inQuotes(clang::BinaryOperator::getOpcodeStr(kind)) +
                           " is not supported within an expression");
}

std::optional<Expr> ExpressionLowering::constant(const clang::Expr* expr) const {
  clang::Expr::EvalResult result;
  if (!expr->EvaluateAsRValue(result, syntax_.ast) || result.HasSideEffects ||
      result.HasUndefinedBehavior)
    return std::nullopt;
  const Type type = valueType(expr);
  if (result.Val.isFloat()) return real(result.Val.getFloat().convertToDouble(), type);
  if (!result.Val.isInt()) return std::nullopt;
  return integer(result.Val.getInt().extOrTrunc(64).getSExtValue(), type);
}

Expr ExpressionLowering::value(const clang::Expr* expr) {
  expr = expr->IgnoreParens();
  const Type type = valueType(expr);
  if (std::optional<Expr> folded = constant(expr)) return *folded;
  if (const auto* full = dyn_cast<clang::FullExpr>(expr)) return value(full->getSubExpr());
  if (const auto* choice = dyn_cast<clang::ConditionalOperator>(expr))
    return make(Op::Select, {value(choice->getCond()), value(choice->getTrueExpr()),
                             value(choice->getFalseExpr())});
  if (expr->isGLValue()) return cast(type, object(expr));
  if (const auto* conversion = dyn_cast<clang::CastExpr>(expr)) return converted(conversion);
  if (const auto* operation = dyn_cast<clang::UnaryOperator>(expr)) return unary(operation);
  if (const auto* invocation = dyn_cast<clang::CallExpr>(expr)) return mathCall(invocation);
  const auto* binary = dyn_cast<clang::BinaryOperator>(expr);
  if (!binary) throw refusal(expr, "this kind of expression is not supported");
  const Op op = operatorOf(binary->getOpcode(), binary);
  Expr left = value(binary->getLHS()), right = value(binary->getRHS());
  // C++ compares scoped enumerations without promoting them.
  if (isComparison(op) && bytesOf(left.type) < 4)
    return make(op, {cast(Type::I32, left), cast(Type::I32, right)});
  return make(op, {std::move(left), std::move(right)});
}

Expr ExpressionLowering::converted(const clang::CastExpr* conversion) {
  Expr operand = value(conversion->getSubExpr());
  switch (conversion->getCastKind()) {
    case clang::CK_LValueToRValue:
    case clang::CK_NoOp:
    case clang::CK_IntegralCast:
    case clang::CK_IntegralToFloating:
    case clang::CK_FloatingToIntegral:
    case clang::CK_FloatingCast: return cast(valueType(conversion), std::move(operand));
    case clang::CK_IntegralToBoolean:
    case clang::CK_FloatingToBoolean: {
      const Type type = bytesOf(operand.type) < 4 ? Type::I32 : operand.type;
      return make(Op::NotEqual, {cast(type, std::move(operand)), zero(type)});
    }
    default: throw refusal(conversion, "this kind of conversion is not supported");
  }
}

Expr ExpressionLowering::unary(const clang::UnaryOperator* operation) {
  const clang::Expr* operand = operation->getSubExpr();
  switch (operation->getOpcode()) {
    case clang::UO_Plus: return value(operand);
    case clang::UO_Minus: return make(Op::Negate, {value(operand)});
    case clang::UO_Not: return make(Op::Complement, {value(operand)});
    case clang::UO_LNot: return make(Op::Not, {value(operand)});
    default:
      throw refusal(operation, operation->isIncrementDecrementOp()
                                   ? kSideEffect
                                   : "this operator is not supported");
  }
}

Expr ExpressionLowering::mathCall(const clang::CallExpr* invocation) {
  const clang::FunctionDecl* callee = invocation->getDirectCallee();
  if (!callee) throw refusal(invocation, "it calls a function through a pointer");
  const std::string name = libraryNameOf(*callee);
  const std::optional<MathFunction> function = findMathFunction(name);
  const Refusal unknown =
      refusal(invocation, "it calls " + inQuotes(callee->getNameAsString()) +
                              ", which is not a supported function of the maths library");
  if (!function || function->type != valueType(invocation) ||
      function->arity != static_cast<int>(invocation->getNumArgs()))
    throw Refusal(unknown);
  std::vector<Expr> arguments;
  // C++'s overloads for mixed types convert each argument to the type of the result.
  for (const clang::Expr* argument : invocation->arguments())
    arguments.push_back(cast(function->type, value(argument)));
  return call(name, function->type, std::move(arguments));
}

// ---- Lvalues and pointers ----

Expr ExpressionLowering::object(const clang::Expr* lvalue) {
  const Type type = storedType(lvalue->getType(), lvalue);
  if (const auto local = locals_.find(variableOf(lvalue)); local != locals_.end())
    return local->second;
  return objects_.access(place(lvalue), type, syntax_.lineOf(lvalue));
}

Place ExpressionLowering::place(const clang::Expr* lvalue) {
  lvalue = lvalue->IgnoreParens();
  if (const auto* name = dyn_cast<clang::DeclRefExpr>(lvalue)) return variablePlace(name);
  if (const auto* member = dyn_cast<clang::MemberExpr>(lvalue)) return memberPlace(member);
  if (const auto* element = dyn_cast<clang::ArraySubscriptExpr>(lvalue);
      element && element->getBase()->getType()->isPointerType())
    return advance(element->getBase(), Op::Add, element->getIdx());
  if (const auto* conversion = dyn_cast<clang::ImplicitCastExpr>(lvalue);
      conversion && conversion->getCastKind() == clang::CK_NoOp)
    return place(conversion->getSubExpr());
  const auto* operation = dyn_cast<clang::UnaryOperator>(lvalue);
  if (operation && operation->getOpcode() == clang::UO_Deref)
    return pointee(operation->getSubExpr());
  if (const auto* invocation = dyn_cast<clang::CallExpr>(lvalue);
      invocation && invocation->getDirectCallee())
    throw refusal(lvalue, "it calls " + inQuotes(invocation->getDirectCallee()->getNameAsString()));
  throw refusal(lvalue, lvalue->HasSideEffects(syntax_.ast)
                            ? kSideEffect
                            : "this kind of object is not supported");
}

Place ExpressionLowering::variablePlace(const clang::DeclRefExpr* name) {
  const clang::VarDecl* variable = variableOf(name);
  const std::string path = name->getDecl()->getNameAsString();
  if (!variable || name->hasExplicitTemplateArgs() || !variable->getIdentifier())
    throw refusal(name, inQuotes(path) + " is not a plain variable");
  if (locals_.contains(variable) || pointers_.contains(variable))
    throw refusal(name, "it takes the address of " + inQuotes(path));
  if (variable->getTLSKind() != clang::VarDecl::TLS_None)
    throw refusal(name, inQuotes(path) + " is thread-local");
  const clang::QualType type = variable->getType();
  const bool isRegister = variable->getStorageClass() == clang::SC_Register;
  if (isRegister && (!type->isScalarType() || variable->hasAttr<clang::AsmLabelAttr>()))
    throw refusal(name, inQuotes(path) + " is a register variable");

  std::string spelling;
  llvm::raw_string_ostream stream(spelling);
  if (name->hasQualifier()) name->getQualifier()->print(stream, syntax_.ast.getPrintingPolicy());
  return {.text = spellings_.emplace(variable, spelling + path).first->second,
          .path = path,
          .isVariable = true,
          .isRegister = isRegister,
          .reachable = !isRegister && !type.isConstQualified() && uses_.escapes(variable)};
}

Place ExpressionLowering::memberPlace(const clang::MemberExpr* member) {
  const auto* field = dyn_cast<clang::FieldDecl>(member->getMemberDecl());
  const std::string name = member->getMemberDecl()->getNameAsString();
  if (!field || field->getType()->isReferenceType())
    throw refusal(member, inQuotes(name) + " is not a plain member");
  if (field->isBitField()) throw refusal(member, inQuotes(name) + " is a bit-field");
  if (!field->getType()->isIncompleteArrayType() &&
      syntax_.ast.getDeclAlign(field) < syntax_.ast.getTypeAlignInChars(field->getType()))
    throw refusal(member, inQuotes(name) + " is a misaligned member of a packed struct");

  Place result = member->isArrow() ? pointee(member->getBase()) : place(member->getBase());
  if (!result.rowTable.empty())
    throw refusal(member, inQuotes(name) + " is reached through an array of pointers");
  if (result.record.empty() && result.hasSubscripts()) result.record = result.text;
  if (!name.empty()) {
    result.text += "." + name;
    result.path += result.path.empty() ? name : "." + name;
  }
  result.inUnion |= field->getParent()->isUnion();
  result.restricted &= !result.inUnion;
  result.isMember = result.reachable = true;
  result.isVariable = result.endsInDimension = false;
  return result;
}

Place ExpressionLowering::pointee(const clang::Expr* pointer) {
  pointer = pointer->IgnoreParens();
  const clang::QualType element = pointer->getType()->getPointeeType();
  if (isa<clang::CXXThisExpr>(pointer)) return firstElement({.text = "this"}, element, pointer);
  if (const auto* conversion = dyn_cast<clang::CastExpr>(pointer)) {
    const clang::Expr* operand = conversion->getSubExpr();
    if (conversion->getCastKind() == clang::CK_LValueToRValue) return followPointer(operand);
    if (conversion->getCastKind() == clang::CK_ArrayToPointerDecay)
      return firstElement(place(operand), element, pointer);
    // Compatible variable-length types may still differ in extent.
    if (!operand->getType()->isPointerType() || element->isVariablyModifiedType() ||
        !syntax_.ast.hasSimilarType(operand->getType(), pointer->getType()))
      throw refusal(pointer, "it converts a pointer to another type");
    return pointee(operand);
  }
  if (const auto* sum = dyn_cast<clang::BinaryOperator>(pointer); sum && sum->isAdditiveOp()) {
    const Op direction = operatorOf(sum->getOpcode(), sum);
    return sum->getLHS()->getType()->isPointerType()
               ? advance(sum->getLHS(), direction, sum->getRHS())
               : advance(sum->getRHS(), direction, sum->getLHS());
  }
  if (const auto* operation = dyn_cast<clang::UnaryOperator>(pointer);
      operation && operation->getOpcode() == clang::UO_AddrOf)
    return place(operation->getSubExpr());
  if (const auto* invocation = dyn_cast<clang::CallExpr>(pointer);
      invocation && invocation->getDirectCallee())
    throw refusal(pointer,
                  "it calls " + inQuotes(invocation->getDirectCallee()->getNameAsString()));
  throw refusal(pointer, pointer->HasSideEffects(syntax_.ast)
                             ? "it changes a pointer"
                             : "this way of computing a pointer is not supported");
}

Place ExpressionLowering::followPointer(const clang::Expr* lvalue) {
  const clang::QualType type = lvalue->getType();
  if (type.isVolatileQualified()) throw refusal(lvalue, "it uses a volatile object");
  const clang::VarDecl* variable = variableOf(lvalue);
  if (const auto local = pointers_.find(variable); local != pointers_.end()) return local->second;

  Place holder = place(lvalue);
  Place target{.text = holder.text, .path = holder.path};
  if (!holder.hasSubscripts()) {
    objects_.hoistPointer(holder);
    target.pointer = holder.text;
    target.restricted = llvm::isa_and_nonnull<clang::ParmVarDecl>(variable) &&
                        variable->getType().isRestrictQualified();
  } else {
    const Dimension row = holder.dimensions.back();
    holder.dimensions.pop_back();
    if (!holder.endsInDimension || holder.hasSubscripts() || type->isVariablyModifiedType())
      throw refusal(lvalue, "the pointer " + inQuotes(holder.path) +
                                " varies, and is not from a plain table of rows");
    target.rowTable = holder.text;
    target.dimensions = {row};
  }
  return firstElement(std::move(target), type->getPointeeType(), lvalue);
}

Place ExpressionLowering::firstElement(Place place, clang::QualType element,
                                       const clang::Expr* where) const {
  if (!element->isObjectType() || (element->isIncompleteType() && !element->isArrayType()))
    throw refusal(where, "it uses a pointer to " + inQuotes(element.getAsString()));
  const bool hasSize = !element->isIncompleteType() && element->isConstantSizeType();
  place.text += "[0]";
  place.dimensions.push_back(
      {.text = place.text,
       .bytes = hasSize ? syntax_.ast.getTypeSizeInChars(element).getQuantity() : 0,
       .isRecord = element->isRecordType()});
  place.endsInDimension = place.reachable = true;
  place.isVariable = place.isMember = false;
  return place;
}

Place ExpressionLowering::advance(const clang::Expr* pointer, Op direction,
                                  const clang::Expr* offset) {
  Place result = pointee(pointer);
  if (!result.endsInDimension)
    throw refusal(pointer, "it indexes " + inQuotes(result.path) + ", which is not an array");
  std::optional<Expr>& subscript = result.dimensions.back().subscript;
  if (!subscript && direction == Op::Add)
    subscript = value(offset);
  else
    subscript = make(direction, {cast(Type::I64, subscript.value_or(integer(0))),
                                 cast(Type::I64, value(offset))});
  return result;
}

}  // namespace lw
