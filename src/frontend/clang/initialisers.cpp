// How objects get their first values, and what is done to structs and arrays as a whole.

#include "frontend/clang/lowering.h"

namespace lw {

using llvm::dyn_cast;
using llvm::isa;

void Lowering::checkLifetime(clang::QualType type) const {
  if (type.isDestructedType())
    throw refusal(
        "it makes an object of the type " +
            inQuotes(type.getUnqualifiedType().getAsString(syntax_.ast.getPrintingPolicy())) +
            ", which has a destructor",
        "make the object before the nest, or use plain variables and arrays of a constant size");
}

void Lowering::initialise(const Target& object, clang::QualType type, const clang::Expr* init) {
  if (type->isVoidType())
    discard(init);
  else if (type->isReferenceType())
    writePointer(object, place(init));
  else if (isPointer(type))
    writePointer(object, pointee(init));
  else if (isAggregate(type))
    initialiseAggregate(object, type, bare(init));
  else
    write(object, type, value(init));
}

void Lowering::initialiseAggregate(const Target& object, clang::QualType type,
                                   const clang::Expr* init) {
  const auto* conversion = dyn_cast<clang::CastExpr>(init);
  const auto* invocation = dyn_cast<clang::CallExpr>(init);
  const auto* operation = dyn_cast<clang::BinaryOperator>(init);
  if (const auto* list = dyn_cast<clang::InitListExpr>(init)) {
    if (type->isArrayType())
      initialiseArray(object, type, list);
    else
      initialiseRecord(object, type->getAsRecordDecl(), list);
  } else if (isa<clang::ImplicitValueInitExpr>(init)) {
    zero(object, type);
  } else if (const auto* construction = dyn_cast<clang::CXXConstructExpr>(init)) {
    construct(object, type, construction);
  } else if (const auto* lambda = dyn_cast<clang::LambdaExpr>(init)) {
    for (const auto& [field, capture] :
         llvm::zip(lambda->getLambdaClass()->fields(), lambda->capture_inits())) {
      if (!capture)
        throw refusal("a lambda captures an array of variable length", "capture a pointer to it");
      initialise(member(object, field), field->getType(), capture);
    }
  } else if (const auto* literal = dyn_cast<clang::CompoundLiteralExpr>(init)) {
    initialise(object, type, literal->getInitializer());
  } else if (const auto* choice = dyn_cast<clang::ConditionalOperator>(init)) {
    emitter_.add(
        onEitherSide(choice, [&](const clang::Expr* side) { initialise(object, type, side); }));
  } else if (init->isGLValue() || isa<clang::MemberExpr>(init) ||
             (operation && (operation->isAssignmentOp() || operation->isCommaOp()))) {
    copy(object, place(init), type);
  } else if (invocation) {
    inlineCall(invocation, object);
  } else if (conversion &&
             syntax_.ast.hasSameUnqualifiedType(conversion->getSubExpr()->getType(), type)) {
    initialise(object, type, conversion->getSubExpr());
  } else {
    throw refusal("this way of making a struct or an array is not supported",
                  "set or copy the members one by one");
  }
}

void Lowering::initialiseArray(const Target& array, clang::QualType type,
                               const clang::InitListExpr* list) {
  const Target first = firstElement(array, type);
  const clang::QualType element = syntax_.ast.getAsArrayType(type)->getElementType();
  const int64_t given = list->getNumInits(), extent = first.front().place.dimensions.back().extent;
  for (int64_t i = 0; i < given; ++i)
    initialise(advanced(first, Op::Add, integer(i)), element, list->getInit(i));
  if (given == extent) return;
  emitter_.countTo(integer(extent - given), [&](const Expr& k) {
    initialise(advanced(first, Op::Add, wide(Op::Add, k, integer(given))), element,
               list->getArrayFiller());
  });
}

void Lowering::initialiseRecord(const Target& object, const clang::RecordDecl* record,
                                const clang::InitListExpr* list) {
  unsigned next = 0;
  const auto initialiseNext = [&](const Target& part, clang::QualType type) {
    if (next == list->getNumInits()) return zero(part, type);
    const clang::Expr* init = list->getInit(next++);
    if (isa<clang::CXXDefaultInitExpr>(init) &&
        anyBelow(bare(init), [](const clang::Stmt* s) { return isa<clang::CXXThisExpr>(s); }))
      throw refusal("a member's default value uses another member",
                    "set or copy the members one by one");
    initialise(part, type, init);
  };
  if (const auto* derived = dyn_cast<clang::CXXRecordDecl>(record))
    for (const clang::CXXBaseSpecifier& specifier : derived->bases())
      initialiseNext(base(object, derived, specifier), specifier.getType());
  for (const clang::FieldDecl* field : record->fields()) {
    if (field->isUnnamedBitField()) continue;
    initialiseNext(member(object, field), field->getType());
  }
}

void Lowering::construct(const Target& object, clang::QualType type,
                         const clang::CXXConstructExpr* construction) {
  const clang::CXXConstructorDecl* constructor = construction->getConstructor();
  if (construction->requiresZeroInitialization()) zero(object, type);
  if (constructor->isTrivial()) {
    if (constructor->isCopyOrMoveConstructor()) copy(object, place(construction->getArg(0)), type);
    return;
  }
  if (const clang::ConstantArrayType* array = syntax_.ast.getAsConstantArrayType(type))
    return emitter_.countTo(integer(array->getSize().getSExtValue()), [&](const Expr& k) {
      construct(advanced(firstElement(object, type), Op::Add, k), array->getElementType(),
                construction);
    });
  // The user's compiler may or may not leave out such a copy.
  if (construction->isElidable())
    throw refusal("it copies a temporary with a constructor of " +
                      inQuotes(constructor->getParent()->getName()),
                  "set or copy the members one by one");
  inlineBody(constructor, [&] { return object; },
             {construction->getArgs(), construction->getNumArgs()}, {});
}

void Lowering::forEachLeaf(clang::QualType type, const std::vector<Target>& objects,
                           const Leaf& visit) {
  const auto visitPart = [&](clang::QualType part, const std::function<Target(const Target&)>& of) {
    std::vector<Target> parts(objects.size());
    std::ranges::transform(objects, parts.begin(), of);
    forEachLeaf(type.isVolatileQualified() ? part.withVolatile() : part, parts, visit);
  };
  if (const clang::ConstantArrayType* array = syntax_.ast.getAsConstantArrayType(type))
    return emitter_.countTo(integer(array->getSize().getSExtValue()), [&](const Expr& k) {
      visitPart(array->getElementType(), [&](const Target& object) {
        return advanced(firstElement(object, type), Op::Add, k);
      });
    });
  const clang::RecordDecl* record = type->getAsRecordDecl();
  if (!record) return visit(type, objects);
  if (record->isUnion())
    throw refusal("it copies or clears a union", "set or copy the members one by one");
  if (const auto* derived = dyn_cast<clang::CXXRecordDecl>(record))
    for (const clang::CXXBaseSpecifier& specifier : derived->bases())
      visitPart(specifier.getType(),
                [&](const Target& object) { return base(object, derived, specifier); });
  for (const clang::FieldDecl* field : record->fields()) {
    if (field->isUnnamedBitField()) continue;
    visitPart(field->getType(), [&](const Target& object) { return member(object, field); });
  }
}

void Lowering::zero(const Target& object, clang::QualType type) {
  forEachLeaf(type, {object}, [&](clang::QualType leaf, const std::vector<Target>& parts) {
    if (isPointer(leaf) || leaf->isReferenceType())
      writePointer(parts[0], {{{.isNull = true}}});
    else
      write(parts[0], leaf, zeroOf(valueType(leaf)));
  });
}

void Lowering::copy(const Target& to, const Target& from, clang::QualType type) {
  forEachLeaf(type, {to, from}, [&](clang::QualType leaf, const std::vector<Target>& parts) {
    if (isPointer(leaf) || leaf->isReferenceType())
      writePointer(parts[0], follow(parts[1], leaf));
    else
      write(parts[0], leaf, read(parts[1], leaf));
  });
}

}  // namespace lw
