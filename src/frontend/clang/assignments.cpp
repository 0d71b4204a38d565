// Loads, stores, and the expressions that are evaluated for their side effects.

#include "frontend/body/fold.h"
#include "frontend/clang/error_paths.h"
#include "frontend/clang/lowering.h"

namespace lw {
namespace {

using llvm::dyn_cast;

/// `old op right`, worked out in the type `common` and converted back.
Expr updated(const Expr& old, clang::QualType type, Op op, Type common, Expr right) {
  if (op != Op::ShiftLeft && op != Op::ShiftRight) right = cast(common, std::move(right));
  Expr result = make(op, {cast(common, old), std::move(right)});
  return type->isBooleanType() ? isNonZero(std::move(result)) : cast(old.type, std::move(result));
}

}  // namespace

void Lowering::discard(const clang::Expr* expr) {
  if (isErrorPath(expr, syntax_.ast)) return emitter_.add(Fail{});
  expr = bare(expr);
  if (!expr->HasSideEffects(syntax_.ast)) return;
  noteLine(expr);
  const auto* conversion = dyn_cast<clang::CastExpr>(expr);
  const auto* unary = dyn_cast<clang::UnaryOperator>(expr);
  const auto* binary = dyn_cast<clang::BinaryOperator>(expr);
  const auto* invocation = dyn_cast<clang::CallExpr>(expr);
  const clang::QualType type = expr->getType();
  if (conversion && type->isVoidType()) {
    discard(conversion->getSubExpr());
  } else if (unary && unary->isIncrementDecrementOp()) {
    increment(destination(unary->getSubExpr()), unary);
  } else if (binary && binary->isAssignmentOp()) {
    assignment(binary, false);
  } else if (binary && binary->isCommaOp()) {
    discard(binary->getLHS());
    discard(binary->getRHS());
  } else if (const auto* choice = dyn_cast<clang::ConditionalOperator>(expr)) {
    emitter_.add(If{condition(choice->getCond()),
                    emitter_.conditional([&] { discard(choice->getTrueExpr()); }),
                    emitter_.conditional([&] { discard(choice->getFalseExpr()); })});
  } else if (const auto* block = dyn_cast<clang::StmtExpr>(expr)) {
    statement(block->getSubStmt());
  } else if (invocation && libraryEffect(invocation)) {
    return;
  } else if (type.isVolatileQualified()) {
    throw refusal("it uses a volatile object",
                  "copy the value into a plain variable before the nest");
  } else if (expr->isGLValue() || isAggregate(type)) {
    place(expr);
  } else if (invocation && (type->isVoidType() || isPointer(type))) {
    resultOf(invocation);
  } else if (isPointer(type)) {
    pointee(expr);
  } else {
    emitter_.keep("unused", value(expr));  // It may set errno.
  }
}

/// The right side comes first, as C++17 has it.
Target Lowering::assignment(const clang::BinaryOperator* assign, bool isUsed, Expr* stored) {
  const clang::QualType type = assign->getLHS()->getType();
  const auto* compound = dyn_cast<clang::CompoundAssignOperator>(assign);
  Unsequenced operands(emitter_);
  Target source;
  Expr right;
  if (isAggregate(type))
    source = fixed(place(assign->getRHS()));
  else if (isPointer(type) && !compound)
    source = pointee(assign->getRHS());
  else
    right = value(assign->getRHS());
  operands.next(source.empty() ? std::vector{&right} : exprsIn(source));
  Target target = destination(assign->getLHS());
  operands.next(exprsIn(target));
  if (isUsed || isAggregate(type)) target = fixed(target);

  if (compound) {
    const Op op =
        operatorOf(clang::BinaryOperator::getOpForCompoundAssignment(assign->getOpcode()));
    if (isPointer(type))
      source = advanced(follow(target, type), op, right);
    else
      right = updated(read(target, type), type, op,
                      storedType(compound->getComputationResultType()), right);
  }
  if (isAggregate(type)) {
    copy(target, source, type);
  } else if (isPointer(type)) {
    writePointer(target, source);
  } else {
    // An element is not read back, as the store may have changed its own subscripts.
    const bool readsBack =
        right.op != Op::Constant && target.size() == 1 && target[0].place.dimensions.empty();
    if (stored && !readsBack) right = emitter_.keep("assigned", right);
    write(target, type, right);
    if (stored) *stored = readsBack ? read(target, type) : right;
  }
  return target;
}

/// Like place(), but without temporaries where it can, so that `a(i) += x` stores where it loads.
Target Lowering::destination(const clang::Expr* lvalue) {
  Target target;
  Block effects = emitter_.straight([&] { target = place(lvalue); });
  if (target.size() == 1 && !target[0].place.local) {
    const std::vector<Expr*> parts = exprsIn(target);
    Expr together{Op::Load};
    for (const Expr* part : parts) together.operands.push_back(*part);
    foldInto(effects, together);
    for (size_t i = 0; i < parts.size(); ++i) *parts[i] = together[i];
  }
  emitter_.append(std::move(effects));
  return target;
}

void Lowering::increment(const Target& target, const clang::UnaryOperator* step) {
  const clang::QualType type = step->getSubExpr()->getType();
  const Op op = step->isIncrementOp() ? Op::Add : Op::Subtract;
  if (isPointer(type)) return writePointer(target, advanced(follow(target, type), op, integer(1)));
  const Expr old = read(target, type);
  const Type common = bytesOf(old.type) < 4 ? Type::I32 : old.type;
  write(target, type,
        updated(old, type, op, common, isFloat(common) ? real(1, common) : integer(1, common)));
}

/// The Variable or Load for a number.
Expr Lowering::element(const Place& place, clang::QualType type) {
  return place.local ? locals_.number(place, valueType(type))
                     : objects_.access(place, storedType(type), emitter_.line);
}

Expr Lowering::read(const Target& target, clang::QualType type) {
  return chosen(target,
                [&](const Place& place) { return cast(valueType(type), element(place, type)); });
}

void Lowering::write(const Target& target, clang::QualType type, const Expr& value) {
  forEachChoice(emitter_, target, [&](const Place& place) {
    const Expr object = element(place, type);
    const clang::VarDecl* named = place.isVariable ? outerVariables_.at(place.key) : nullptr;
    if (named && type->isEnumeralType())
      throw refusal("it stores to a variable of an enumeration", "use an int in the nest");
    if (named && !isReadAfter_.contains(named))
      isReadAfter_[named] = uses_.isReadAfter(named, region_.back());
    objects_.noteStore(object,
                       {.isRead = !named || isReadAfter_[named], .isShared = around_.inParallel});
    emitter_.add(Assign{object, cast(object.type, value)});
  });
}

void Lowering::writePointer(const Target& holder, const Target& target) {
  forEachChoice(emitter_, holder, [&](const Place& place) {
    if (place.local) return locals_.setPointer(place, target);
    const clang::VarDecl* named = place.isVariable ? outerVariables_.at(place.key) : nullptr;
    if (named && !uses_.escapes(named)) throw PointerChanges{named};
    throw refusal("it changes the pointer " + inQuotes(place.path) + ", which other code can reach",
                  "work on a local copy of the pointer, or index it with the counter");
  });
}

Target Lowering::fixed(Target target) {
  for (Expr* part : exprsIn(target)) *part = emitter_.keep("offset", *part);
  return target;
}

}  // namespace lw
