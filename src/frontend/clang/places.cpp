// Lvalues and pointers.

#include <clang/AST/RecordLayout.h>

#include "frontend/clang/lowering.h"

namespace lw {
namespace {

using llvm::dyn_cast;
using llvm::isa;

bool isUpcast(const clang::CastExpr* conversion) {
  return conversion->getCastKind() == clang::CK_DerivedToBase ||
         conversion->getCastKind() == clang::CK_UncheckedDerivedToBase;
}

/// What a member adds to the name that users see. A library's own members mean nothing to them.
std::string labelOf(const clang::FieldDecl* field) {
  const llvm::StringRef name = field->getName();
  const clang::SourceManager& sources = field->getASTContext().getSourceManager();
  if (!name.starts_with("_") || !sources.isInSystemHeader(field->getLocation())) return name.str();
  return field->getType()->isArithmeticType() ? name.ltrim("_M").str() : "";
}

}  // namespace

Target Lowering::place(const clang::Expr* lvalue) {
  lvalue = bare(lvalue);
  if (const auto* name = dyn_cast<clang::DeclRefExpr>(lvalue)) return variable(name);
  if (const auto* access = dyn_cast<clang::MemberExpr>(lvalue)) {
    const auto* field = dyn_cast<clang::FieldDecl>(access->getMemberDecl());
    if (const auto* shared = dyn_cast<clang::VarDecl>(access->getMemberDecl())) {
      discard(access->getBase());
      return variableFromAfar(shared->getCanonicalDecl());
    }
    if (!field)
      throw refusal("it uses a member function as a value", "call the member function by name");
    const Target holder = member(
        access->isArrow() ? dereference(pointee(access->getBase())) : place(access->getBase()),
        field, isInRegion(access->getMemberLoc()));
    return field->getType()->isReferenceType() ? follow(holder, field->getType()) : holder;
  }
  if (const auto* subscript = dyn_cast<clang::ArraySubscriptExpr>(lvalue);
      subscript && subscript->getBase()->getType()->isPointerType())
    return advanced(subscript->getBase(), Op::Add, subscript->getIdx());
  if (const auto* materialised = dyn_cast<clang::MaterializeTemporaryExpr>(lvalue))
    return temporary(materialised->getSubExpr());
  if (const auto* literal = dyn_cast<clang::CompoundLiteralExpr>(lvalue))
    return temporary(literal->getInitializer());
  if (const auto* conversion = dyn_cast<clang::CastExpr>(lvalue)) {
    const clang::CastKind kind = conversion->getCastKind();
    if (isUpcast(conversion)) return bases(place(conversion->getSubExpr()), conversion);
    if (kind == clang::CK_NoOp || kind == clang::CK_UserDefinedConversion ||
        kind == clang::CK_LValueToRValue)
      return place(conversion->getSubExpr());
    if (lvalue->isGLValue())
      throw refusal("it converts a reference to another type",
                    "make the reference before the nest");
  }
  if (const auto* operation = dyn_cast<clang::BinaryOperator>(lvalue)) {
    if (operation->isAssignmentOp()) return assignment(operation, true);
    if (operation->isCommaOp()) {
      discard(operation->getLHS());
      return place(operation->getRHS());
    }
  }
  if (!lvalue->isGLValue()) return temporary(lvalue);

  if (const auto* operation = dyn_cast<clang::UnaryOperator>(lvalue)) {
    if (operation->getOpcode() == clang::UO_Deref)
      return dereference(pointee(operation->getSubExpr()));
    if (operation->isIncrementDecrementOp()) {
      Target target = fixed(place(operation->getSubExpr()));
      increment(target, operation);
      return target;
    }
  }
  if (const auto* choice = dyn_cast<clang::ConditionalOperator>(lvalue)) return either(choice);
  if (const auto* invocation = dyn_cast<clang::CallExpr>(lvalue)) {
    if (std::optional<Target> known = libraryTarget(invocation)) return *known;
    return locals_.follow(resultOf(invocation).front().place);
  }
  throw refusal("this kind of object is not supported",
                "point a plain local pointer at the data before the nest, and index that");
}

Target Lowering::pointee(const clang::Expr* pointer) {
  pointer = bare(pointer);
  const clang::QualType type = pointer->getType();
  if (pointer->isGLValue() || isa<clang::MemberExpr>(pointer)) return follow(place(pointer), type);
  if (isa<clang::CXXThisExpr>(pointer)) return self();
  if (isa<clang::CXXNullPtrLiteralExpr, clang::CXXScalarValueInitExpr, clang::InitListExpr,
          clang::ImplicitValueInitExpr>(pointer) &&
      pointer->children().empty())
    return {{{.isNull = true}}};
  if (const auto* conversion = dyn_cast<clang::CastExpr>(pointer))
    return convertedPointer(conversion);
  if (const auto* choice = dyn_cast<clang::ConditionalOperator>(pointer)) return either(choice);
  if (const auto* invocation = dyn_cast<clang::CallExpr>(pointer)) {
    if (std::optional<Target> known = libraryTarget(invocation)) return *known;
    return follow(resultOf(invocation), type);
  }
  if (const auto* operation = dyn_cast<clang::BinaryOperator>(pointer)) {
    const clang::Expr *left = operation->getLHS(), *right = operation->getRHS();
    if (operation->isAssignmentOp()) return follow(assignment(operation, true), type);
    if (operation->isCommaOp()) {
      discard(left);
      return pointee(right);
    }
    if (!left->getType()->isPointerType()) std::swap(left, right);
    return advanced(left, operatorOf(operation->getOpcode()), right);
  }
  if (const auto* operation = dyn_cast<clang::UnaryOperator>(pointer)) {
    if (operation->getOpcode() == clang::UO_AddrOf) return place(operation->getSubExpr());
    if (operation->isIncrementDecrementOp()) {
      const Target holder = fixed(place(operation->getSubExpr()));
      const Target old = operation->isPostfix() ? fixed(follow(holder, type)) : Target();
      increment(holder, operation);
      return operation->isPostfix() ? old : follow(holder, type);
    }
  }
  throw refusal(isa<clang::CXXNewExpr>(pointer)
                    ? "it allocates memory"
                    : "this way of computing a pointer is not supported",
                "allocate and compute the pointer before the nest");
}

Target Lowering::convertedPointer(const clang::CastExpr* conversion) {
  const clang::Expr* operand = conversion->getSubExpr();
  const clang::CastKind kind = conversion->getCastKind();
  const clang::QualType type = conversion->getType();
  if (kind == clang::CK_LValueToRValue) return pointee(operand);
  if (kind == clang::CK_ArrayToPointerDecay)
    return firstElement(place(operand), operand->getType());
  if (isUpcast(conversion)) return bases(dereference(pointee(operand)), conversion);
  if (kind == clang::CK_NullToPointer ||
      operand->isNullPointerConstant(syntax_.ast, clang::Expr::NPC_NeverValueDependent)) {
    discard(operand);
    return {{{.isNull = true}}};
  }
  // Compatible variable-length types may still differ in extent.
  if (!operand->getType()->isPointerType() || type->isVariablyModifiedType() ||
      !syntax_.ast.hasSimilarType(operand->getType(), type))
    throw refusal("it converts a pointer to another type", "convert the pointer before the nest");
  return pointee(operand);
}

Target Lowering::dereference(Target pointer) const {
  std::erase_if(pointer, [](const Choice& choice) { return choice.place.isNull; });
  if (pointer.empty())
    throw refusal("it follows a null pointer", "set the pointer before it is used");
  return pointer;
}

Target Lowering::temporary(const clang::Expr* expr) {
  checkLifetime(expr->getType());
  Target object{{locals_.create("value")}};
  initialise(object, expr->getType(), expr);
  return object;
}

/// `?:` on lvalues or pointers.
Target Lowering::either(const clang::ConditionalOperator* choice) {
  const Place result = locals_.create("chosen");
  std::vector<Target> sides;
  bool needsStatements = false;
  If branch = onEitherSide(choice, [&](const clang::Expr* side) {
    sides.push_back(choice->isGLValue() ? place(side) : pointee(side));
    needsStatements |=
        emitter_.position() > 0 ||
        llvm::any_of(exprsIn(sides.back()), [](const Expr* e) { return mayFail(*e); });
    locals_.setPointer(result, sides.back());
  });
  if (needsStatements) {
    emitter_.add(std::move(branch));
    return locals_.follow(result);
  }
  auto side = sides.begin();
  return flatMap({{{}, branch.condition}, {}}, [&](const Place&) { return *side++; });
}

If Lowering::onEitherSide(const clang::ConditionalOperator* choice,
                          const std::function<void(const clang::Expr*)>& lower) {
  If branch{condition(choice->getCond()),
            emitter_.conditional([&] { lower(choice->getTrueExpr()); }),
            emitter_.conditional([&] { lower(choice->getFalseExpr()); })};
  // The result may refer to a temporary of one side.
  for (Block* side : {&branch.then, &branch.otherwise})
    std::erase_if(*side, [&](const Stmt& stmt) {
      const auto* declare = std::get_if<Declare>(&stmt.node);
      if (declare) emitter_.add(*declare);
      return declare != nullptr;
    });
  return branch;
}

Target Lowering::advanced(const clang::Expr* pointer, Op direction, const clang::Expr* offset) {
  Unsequenced operands(emitter_);
  Target start = pointee(pointer);
  operands.next(exprsIn(start));
  Expr amount = value(offset);
  operands.next({&amount});
  return advanced(std::move(start), direction, amount);
}

Target Lowering::advanced(Target target, Op direction, const Expr& offset) const {
  target = dereference(std::move(target));
  for (Choice& choice : target) {
    Place& place = choice.place;
    if (!place.endsInDimension) {
      if (offset.op == Op::Constant && offset.bits == 0) continue;
      throw refusal("it indexes " + inQuotes(place.path) + ", which is not an array",
                    "point a plain local pointer at the data before the nest, and index that");
    }
    std::optional<Expr>& subscript = place.dimensions.back().subscript;
    subscript = !subscript && direction == Op::Add
                    ? offset
                    : wide(direction, subscript.value_or(integer(0)), offset);
  }
  return target;
}

Target Lowering::follow(const Target& holder, clang::QualType type) {
  if (type.isVolatileQualified())
    throw refusal("it uses a volatile object",
                  "copy the value into a plain variable before the nest");
  if (type->isNullPtrType()) return {{{.isNull = true}}};
  return flatMap(holder, [&](const Place& place) {
    return place.local ? locals_.follow(place) : followOuter(place, type);
  });
}

Target Lowering::followOuter(const Place& holder, clang::QualType type) {
  const Dimension first = dimensionOf(type->getPointeeType());
  if (type->isReferenceType() && !holder.hasSubscripts()) {
    Place object = holder.hoisted(false);
    object.isMember = true;
    object.key += "[0]";
    return {{object}};
  }
  if (!holder.hasSubscripts()) {
    Place target = holder.hoisted(true);
    const clang::VarDecl* named = holder.isVariable ? outerVariables_.at(holder.key) : nullptr;
    target.restricted = llvm::isa_and_nonnull<clang::ParmVarDecl>(named) &&
                        named->getType().isRestrictQualified() &&
                        !named->getType()->isReferenceType();
    return {{target.firstElement(first)}};
  }
  const auto isSubscripted = [](const Dimension& d) { return d.subscript.has_value(); };
  if (!type->isPointerType() || type->isVariablyModifiedType() || !holder.rowTable.empty() ||
      holder.dimensions.back().bytes % kPointerBytes != 0 ||
      llvm::any_of(llvm::drop_end(holder.dimensions), isSubscripted))
    throw refusal(
        "the pointer " + inQuotes(holder.path) + " varies, and is not from a plain table of rows",
        "keep the data in one flat array, or mark a loop in which the pointer stays the same");
  return {{holder.rows().firstElement(first)}};
}

Dimension Lowering::dimensionOf(clang::QualType element) const {
  if (!element->isObjectType() || (element->isIncompleteType() && !element->isArrayType()))
    throw refusal("it uses a pointer to " + inQuotes(element.getAsString()),
                  "convert it to a pointer to numbers or plain structs before the nest");
  return {.bytes = bytesIn(element), .isRecord = element->isRecordType()};
}

Target Lowering::firstElement(Target array, clang::QualType type) const {
  Dimension first = dimensionOf(syntax_.ast.getAsArrayType(type)->getElementType());
  if (const auto* bounded = syntax_.ast.getAsConstantArrayType(type))
    first.extent = bounded->getSize().getSExtValue();
  for (Choice& choice : array) {
    if (choice.place.local && first.extent == 0)
      throw refusal("the length of " + inQuotes(choice.place.path) + " is not known here",
                    "use a flat array, with the row length in a variable");
    choice.place = choice.place.firstElement(first);
  }
  return array;
}

Target Lowering::member(const Target& object, const clang::FieldDecl* field, bool isNameable) {
  const std::string name = field->getNameAsString();
  const clang::QualType type = field->getType();
  const clang::RecordDecl* record = field->getParent();
  if (field->isBitField())
    throw refusal(inQuotes(name) + " is a bit-field", "make it a plain member");
  if (!type->isIncompleteArrayType() && !type->isReferenceType() &&
      syntax_.ast.getDeclAlign(field) < syntax_.ast.getTypeAlignInChars(type))
    throw refusal(inQuotes(name) + " is a misaligned member of a packed struct",
                  "drop the packing, or copy the member into an array before the nest");
  const auto* closure = dyn_cast<clang::CXXRecordDecl>(record);
  const bool isCapture = closure && closure->isLambda();
  const bool isPublic =
      field->getAccess() == clang::AS_public || field->getAccess() == clang::AS_none;
  return into(object,
              {.name = name.empty() ? "(" + std::to_string(field->getFieldIndex()) + ")" : name,
               .label = labelOf(field),
               .offset = static_cast<int64_t>(syntax_.ast.getFieldOffset(field) / 8),
               .isNameable = (isNameable || isPublic) && !type->isReferenceType() && !isCapture,
               .isAnonymous = name.empty(),
               .inUnion = record->isUnion()},
              record);
}

Target Lowering::base(const Target& object, const clang::CXXRecordDecl* derived,
                      const clang::CXXBaseSpecifier& specifier) {
  const clang::CXXRecordDecl* parent = specifier.getType()->getAsCXXRecordDecl();
  if (specifier.isVirtual())
    throw refusal(inQuotes(parent->getName()) + " is a virtual base class",
                  "point a plain local pointer at the data before the nest, and index that");
  return into(
      object,
      {.name = "(base " + std::to_string(&specifier - derived->bases_begin()) + ")",
       .offset = syntax_.ast.getASTRecordLayout(derived).getBaseClassOffset(parent).getQuantity()},
      derived);
}

Target Lowering::bases(Target object, const clang::CastExpr* conversion) {
  clang::QualType type = conversion->getSubExpr()->getType();
  if (type->isPointerType()) type = type->getPointeeType();
  for (const clang::CXXBaseSpecifier* specifier : conversion->path()) {
    object = base(object, type->getAsCXXRecordDecl()->getDefinition(), *specifier);
    type = specifier->getType();
  }
  return object;
}

Target Lowering::into(Target object, Member member, const clang::RecordDecl* record) {
  const std::string name = inQuotes(record->getNameAsString());
  const auto* closure = dyn_cast<clang::CXXRecordDecl>(record);
  member.recordBytes = bytesIn(syntax_.ast.getRecordType(record));
  for (Choice& choice : object) {
    const Place& place = choice.place;
    if (!place.rowTable.empty())
      throw refusal(
          "a member of " + inQuotes(place.path) + " is reached through an array of pointers",
          "store the structs themselves in one array");
    if (place.local && member.inUnion)
      throw refusal("the local " + inQuotes(place.path) + " is a union", "use separate variables");
    // Compilers do not agree on how to lay out a closure.
    if (!place.local && closure && closure->isLambda())
      throw refusal("it copies the lambda " + inQuotes(place.path) + ", which has captures",
                    "pass the lambda by reference");
    if (!place.local && place.spelling.isNamed && !isBeforeRegion(record->getLocation()) &&
        !uses_.function().isTemplateInstantiation())
      throw refusal(name + " is defined only after the loop",
                    "define it before the function that holds the loop");
    choice.place = place.member(member);
  }
  return object;
}

}  // namespace lw
