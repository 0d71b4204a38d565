// What the names in a region, and in the functions that it calls, refer to.

#include <clang/AST/Attr.h>
#include <clang/AST/DeclTemplate.h>

#include "frontend/clang/lowering.h"
#include "frontend/other_pragmas.h"

namespace lw {
namespace {

using llvm::dyn_cast;
using llvm::isa;

const clang::CXXRecordDecl* closureOf(const clang::FunctionDecl* function) {
  const auto* method = llvm::dyn_cast_or_null<clang::CXXMethodDecl>(function);
  return method && method->getParent()->isLambda() ? method->getParent() : nullptr;
}

/// A name to show. Those of a library, such as `__first`, are reserved.
std::string labelOf(const clang::VarDecl* variable) {
  const llvm::StringRef name = variable->getName();
  if (name.starts_with("__begin")) return "item";
  return name.empty()            ? "value"
         : name.starts_with("_") ? "its_" + name.ltrim('_').str()
                                 : name.str();
}

/// Such as "::space::Class::", if that leads any code to the variable.
std::optional<std::string> qualifierOf(const clang::NamedDecl* declaration) {
  const clang::DeclContext* scope = declaration->getDeclContext()->getRedeclContext();
  // What an unnamed namespace declares is found only if the one around it has no such name.
  for (const clang::NamespaceDecl* space = nullptr;
       (space = dyn_cast<clang::NamespaceDecl>(scope)) && space->isAnonymousNamespace();) {
    scope = space->getParent()->getRedeclContext();
    if (!scope->lookup(declaration->getDeclName()).empty()) return std::nullopt;
  }
  if (scope->isTranslationUnit()) return "::";
  const auto* owner = dyn_cast<clang::NamedDecl>(scope);
  const bool isPlainClass = isa<clang::CXXRecordDecl>(scope) &&
                            !isa<clang::ClassTemplateSpecializationDecl>(scope) &&
                            declaration->getAccess() == clang::AS_public;
  if (!(scope->isNamespace() || isPlainClass) || !owner->getIdentifier()) return std::nullopt;
  const std::optional<std::string> outer = qualifierOf(owner);
  return outer ? std::optional(*outer + owner->getNameAsString() + "::") : std::nullopt;
}

}  // namespace

bool Lowering::isBeforeRegion(clang::SourceLocation location) const {
  const clang::SourceManager& sources = syntax_.ast.getSourceManager();
  return location.isValid() &&
         sources.isBeforeInTranslationUnit(location, region_.front()->getBeginLoc());
}

bool Lowering::isInRegion(clang::SourceLocation location) const {
  const std::optional<size_t> token = syntax_.findToken(location);
  return token && *token >= tokens_.begin && *token < tokens_.end;
}

Place Lowering::newLocal(const clang::VarDecl* variable, bool isIncidental) {
  const clang::QualType type = variable->getType();
  const char* fault = type->isVariablyModifiedType()            ? "has a variable-length type"
                      : type.isVolatileQualified()              ? "is volatile"
                      : variable->hasAttr<clang::CleanupAttr>() ? "has a cleanup function"
                                                                : nullptr;
  if (fault)
    throw refusal("the local " + inQuotes(variable->getName()) + " " + fault,
                  "declare it as a plain variable of a constant size, or before the nest");
  checkLifetime(type);

  return locals_.create(labelOf(variable), isIncidental);
}

Target Lowering::variable(const clang::DeclRefExpr* name) {
  const auto* binding = dyn_cast<clang::BindingDecl>(name->getDecl());
  if (binding && frame().variables.contains(dyn_cast<clang::VarDecl>(binding->getDecomposedDecl())))
    return place(binding->getBinding());
  const clang::VarDecl* named = variableOf(name);
  if (!named)
    throw refusal(inQuotes(name->getDecl()->getNameAsString()) + " is not a plain variable",
                  "copy it into a plain variable before the nest");

  if (const auto local = frame().variables.find(named); local != frame().variables.end()) {
    const Target object{{local->second}};
    return named->getType()->isReferenceType() ? follow(object, named->getType()) : object;
  }
  if (std::optional<Target> object = captured(named)) return *object;
  if (!isInRegion(name->getLocation()) || constantCopies_.contains(named) ||
      name->hasExplicitTemplateArgs() || !named->getIdentifier())
    return variableFromAfar(named);
  std::string qualifier;
  llvm::raw_string_ostream stream(qualifier);
  if (name->hasQualifier()) name->getQualifier()->print(stream, syntax_.ast.getPrintingPolicy());
  return {{outerVariable(named, qualifier + named->getNameAsString())}};
}

/// For a variable that the region's own text need not be able to name.
Target Lowering::variableFromAfar(const clang::VarDecl* variable) {
  const std::optional<std::string> spelling = spellingFromAfar(variable);
  if (!spelling) return {{constantCopy(variable)}};
  for (const LoggedToken* directive : around_.directives)
    checkIsSharedBy(*directive, variable->getNameAsString(), false);
  return {{outerVariable(variable, *spelling)}};
}

std::optional<std::string> Lowering::spellingFromAfar(const clang::VarDecl* variable) const {
  const std::string name = variable->getNameAsString();
  if (!variable->getIdentifier() || isa<clang::VarTemplateSpecializationDecl>(variable) ||
      !variable->isFileVarDecl() || !isBeforeRegion(variable->getLocation()))
    return std::nullopt;
  if (!syntax_.ast.getLangOpts().CPlusPlus)
    return uses_.countDeclarations(name) == 0 ? std::optional(name) : std::nullopt;
  const std::optional<std::string> qualifier = qualifierOf(variable);
  return qualifier ? std::optional(*qualifier + name) : std::nullopt;
}

Place Lowering::outerVariable(const clang::VarDecl* variable, const std::string& spelling) {
  if (const auto known = outerPlaces_.find(variable); known != outerPlaces_.end())
    return known->second;
  const std::string path = variable->getNameAsString();
  if (variable->getTLSKind() != clang::VarDecl::TLS_None)
    throw refusal(inQuotes(path) + " is thread-local",
                  "copy it, or its address, into a local variable before the nest");
  const clang::QualType type = variable->getType();
  const bool isRegister = variable->getStorageClass() == clang::SC_Register;
  if (isRegister && (!type->isScalarType() || variable->hasAttr<clang::AsmLabelAttr>()))
    throw refusal(inQuotes(path) + " is a register variable", "drop the word `register`");
  outerVariables_[spelling] = variable;
  return outerPlaces_[variable] = {
             .key = spelling,
             .path = path,
             .spelling = {spelling},
             .isVariable = true,
             .isRegister = isRegister,
             .reachable = !isRegister && !type.isConstQualified() && uses_.escapes(variable)};
}

/// The region's own copy of a constant that the call site cannot name, made once before the loops.
Place Lowering::constantCopy(const clang::VarDecl* variable) {
  variable = variable->getCanonicalDecl();
  if (const auto known = constantCopies_.find(variable); known != constantCopies_.end())
    return known->second;
  const clang::QualType type = variable->getType();
  const clang::Expr* init = variable->getAnyInitializer();
  const auto* record = syntax_.ast.getBaseElementType(type)->getAsCXXRecordDecl();
  if (!init || !type.isConstant(syntax_.ast) || (record && record->hasMutableFields()) ||
      !init->isConstantInitializer(syntax_.ast, false))
    throw refusal(inQuotes(variable->getName()) +
                      (variable->isStaticLocal() ? " is a static variable that is not constant"
                                                 : " cannot be named where the loop stands"),
                  "make it const, or declare it outside the nest and the functions that it calls");
  const Place copy = locals_.create(labelOf(variable), true, 0);
  emitter_.appendOutermost(emitter_.straight([&] { initialise({{copy}}, type, init); }));
  return constantCopies_[variable] = copy;
}

Target Lowering::self() {
  if (frames_.size() == 1) return outerSelf();
  if (std::optional<Target> object = captured(nullptr)) return *object;
  return frame().self;
}

Target Lowering::outerSelf() const {
  return {{Place{.key = "this", .spelling = {"this"}}.firstElement({})}};
}

/// What a lambda that is being inlined has captured of a variable, or for null, of `this`.
std::optional<Target> Lowering::captured(const clang::VarDecl* variable) {
  const clang::CXXRecordDecl* closure = closureOf(frame().function);
  if (!closure) return std::nullopt;
  for (const auto& [capture, field] : llvm::zip(closure->captures(), closure->fields())) {
    if (variable ? !capture.capturesVariable() ||
                       capture.getCapturedVar()->getCanonicalDecl() != variable
                 : !capture.capturesThis())
      continue;
    if (!frame().self.front().place.local) return capturedOutside(capture);
    const Target holder = member(frame().self, field);
    const bool isCopy = capture.getCaptureKind() == clang::LCK_ByCopy ||
                        capture.getCaptureKind() == clang::LCK_StarThis;
    return isCopy ? holder : follow(holder, field->getType());
  }
  return std::nullopt;
}

/// The call site cannot look into a closure. But if the region's own function made it, the call
/// site can name what it captured.
Target Lowering::capturedOutside(const clang::LambdaCapture& capture) {
  const Place& closure = frame().self.front().place;
  const clang::VarDecl* holder = closure.isVariable ? outerVariables_.at(closure.key) : nullptr;
  const auto isOwn = [&](const clang::VarDecl* variable) {
    return variable && variable->hasLocalStorage() &&
           variable->getDeclContext() == &uses_.function();
  };
  if (frame().self.size() == 1 && isOwn(holder) && !isa<clang::ParmVarDecl>(holder) &&
      holder->hasInit() &&
      isa<clang::LambdaExpr>(holder->getInit()->IgnoreUnlessSpelledInSource())) {
    if (capture.getCaptureKind() == clang::LCK_This) return outerSelf();
    const auto* variable =
        capture.capturesVariable() ? dyn_cast<clang::VarDecl>(capture.getCapturedVar()) : nullptr;
    const bool isSame = isOwn(variable) && !variable->isInitCapture() &&
                        (capture.getCaptureKind() == clang::LCK_ByRef ||
                         (variable->getType()->isScalarType() && !uses_.mayChange(variable)));
    if (isSame && uses_.countDeclarations(variable->getNameAsString()) == 1) {
      // A lambda that is made inside a construct captures the construct's copies.
      const size_t made = syntax_.findToken(holder->getLocation()).value_or(0);
      for (const LoggedToken* directive : around_.directives)
        if (directive > &syntax_.log[made])
          checkIsSharedBy(*directive, variable->getNameAsString(), true);
      return {{outerVariable(variable, variable->getNameAsString())}};
    }
  }
  throw refusal("what the lambda has captured cannot be named where the loop stands",
                "pass the values to the lambda as arguments");
}

}  // namespace lw
