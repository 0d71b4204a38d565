#include "frontend/clang/instances.h"

#include <clang/AST/DeclFriend.h>
#include <clang/AST/DeclTemplate.h>
#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>

namespace lw {
namespace {

using llvm::dyn_cast;
using Texts = std::vector<std::string>;

class Definitions {
 public:
  explicit Definitions(const clang::Decl* root) { add(root); }

  std::vector<const clang::DeclaratorDecl*> inOrder() && {
    std::ranges::stable_partition(found_, &clang::Decl::isTemplated);
    return std::move(found_);
  }

 private:
  void add(const clang::Decl* declaration) {
    if (!declaration || !seen_.insert(declaration).second ||
        declaration->getASTContext().getSourceManager().isInSystemHeader(
            declaration->getLocation()))
      return;
    if (const auto* befriended = dyn_cast<clang::FriendDecl>(declaration))
      return add(befriended->getFriendDecl());
    if (const auto* functions = dyn_cast<clang::FunctionTemplateDecl>(declaration))
      return addTemplate(*functions);
    if (const auto* classes = dyn_cast<clang::ClassTemplateDecl>(declaration))
      return addTemplate(*classes);
    const auto* function = dyn_cast<clang::FunctionDecl>(declaration);
    if (function && function->doesThisDeclarationHaveABody() && function->getBody())
      found_.push_back(function);
    if (declaration->getKind() == clang::Decl::Var &&
        declaration->getDeclContext()->isFileContext())
      found_.push_back(llvm::cast<clang::VarDecl>(declaration));
    if (const auto* context = dyn_cast<clang::DeclContext>(declaration))
      for (const clang::Decl* member : context->decls())
        if (!member->isImplicit()) add(member);
  }

  template <class Template>
  void addTemplate(const Template& declaration) {
    add(declaration.getTemplatedDecl());
    for (const clang::Decl* instance : declaration.specializations()) add(instance);
  }

  std::set<const clang::Decl*> seen_;
  std::vector<const clang::DeclaratorDecl*> found_;
};

/// The instantiated functions and classes around a function, and itself; outermost first.
std::vector<const clang::DeclContext*> instancesAround(const clang::FunctionDecl& function) {
  std::vector<const clang::DeclContext*> found;
  for (const clang::DeclContext* context = &function; !context->isFileContext();
       context = context->getParent()) {
    const auto* inner = dyn_cast<clang::FunctionDecl>(context);
    const auto* record = dyn_cast<clang::ClassTemplateSpecializationDecl>(context);
    if ((inner && inner->isTemplateInstantiation()) ||
        (record && !record->isExplicitSpecialization()))
      found.insert(found.begin(), context);
  }
  return found;
}

/// Names types from the global scope, so that nothing near the loops can hide them.
class Speller {
 public:
  Speller(const clang::ASTContext& ast, clang::SourceLocation where) : ast_(ast), where_(where) {}

  std::string spell(clang::QualType type) const {
    type = type.getCanonicalType();
    if (const clang::ConstantArrayType* array = ast_.getAsConstantArrayType(type))
      return fmt::format("__typeof__({}[{}])", spell(array->getElementType()),
                         array->getZExtSize());
    return fmt::format("{}{}{}{}", unqualified(type), type.isConstQualified() ? " const" : "",
                       type.isVolatileQualified() ? " volatile" : "",
                       type.isRestrictQualified() ? " __restrict" : "");
  }

  std::string spell(const clang::TemplateArgument& argument) const {
    if (argument.getKind() == clang::TemplateArgument::Type) return spell(argument.getAsType());
    if (argument.getKind() == clang::TemplateArgument::Pack)
      return spell(argument.getPackAsArray());
    if (argument.getKind() != clang::TemplateArgument::Integral) throw unsupportedArgument();
    return fmt::format("({}){}", spell(argument.getIntegralType()), bitsOf(argument));
  }

  static std::string bitsOf(const clang::TemplateArgument& number) {
    if (number.getAsIntegral().getBitWidth() > 64) throw unsupportedArgument();
    return fmt::format("{}UL", number.getAsIntegral().extOrTrunc(64).getZExtValue());
  }

  static Refusal unsupportedArgument() {
    return {0, "it lies in a template with an argument that is not a plain type or integer"};
  }

 private:
  std::string spell(llvm::ArrayRef<clang::TemplateArgument> arguments) const {
    Texts texts;
    for (const clang::TemplateArgument& argument : arguments)
      if (std::string text = spell(argument); !text.empty()) texts.push_back(std::move(text));
    return llvm::join(texts, ", ");
  }

  std::string unqualified(clang::QualType type) const {
    if (type->isBuiltinType() && !type->isNullPtrType())
      return type.getUnqualifiedType().getAsString(ast_.getPrintingPolicy());
    if (type->isPointerType()) return spell(type->getPointeeType()) + " *";
    if (type->isReferenceType())
      return spell(type->getPointeeType()) + (type->isLValueReferenceType() ? " &" : " &&");
    const clang::TagDecl* tag = type->getAsTagDecl();
    if (!tag) throw nameless(type);
    if (const clang::TypedefNameDecl* alias = tag->getTypedefNameForAnonDecl())
      return pathOf(*alias, type);
    if (const auto* instance = dyn_cast<clang::ClassTemplateSpecializationDecl>(tag))
      return fmt::format("{}< {} >", pathOf(*instance->getSpecializedTemplate(), type),
                         spell(instance->getTemplateArgs().asArray()));
    return tag->getKindName().str() + " " + pathOf(*tag, type);
  }

  std::string pathOf(const clang::NamedDecl& named, clang::QualType type) const {
    const clang::Decl* first = named.getCanonicalDecl();
    const clang::DeclContext* context = named.getDeclContext()->getRedeclContext();
    if (!named.getIdentifier() || !context->isFileContext() || first->getFriendObjectKind() ||
        !ast_.getSourceManager().isBeforeInTranslationUnit(first->getLocation(), where_))
      throw nameless(type);
    const auto* space = dyn_cast<clang::NamespaceDecl>(context);
    // A namesake outside an unnamed namespace would be found in its place.
    for (; space && space->isAnonymousNamespace();
         space = dyn_cast<clang::NamespaceDecl>(context)) {
      context = space->getParent()->getRedeclContext();
      if (!context->lookup(named.getDeclName()).empty()) throw nameless(type);
    }
    return (space ? pathOf(*space, type) : "") + "::" + named.getNameAsString();
  }

  Refusal nameless(clang::QualType type) const {
    return {0,
            fmt::format("its template is used with the type '{}', which has no name at the loops",
                        type.getAsString(ast_.getPrintingPolicy())),
            "declare that type in a namespace, before the template"};
  }

  const clang::ASTContext& ast_;
  clang::SourceLocation where_;
};

std::string isSame(const std::string& a, const std::string& b) {
  return fmt::format("__is_same({}, {})", a, b);
}

bool declaresName(const clang::DeclContext& context, const clang::ParmVarDecl& parameter) {
  return llvm::any_of(context.decls(), [&](const clang::Decl* declaration) {
    const auto* named = dyn_cast<clang::NamedDecl>(declaration);
    const auto* inner = dyn_cast<clang::DeclContext>(declaration);
    return (named && named != &parameter && named->getDeclName() == parameter.getDeclName()) ||
           (inner && declaresName(*inner, parameter));
  });
}

/// A parameter that is declared `auto` has a type with no name but `decltype`.
void addAutoTests(const clang::FunctionDecl& function, const clang::FunctionDecl& pattern,
                  const Speller& speller, Texts& tests) {
  for (const auto& [i, parameter] : llvm::enumerate(pattern.parameters())) {
    if (parameter->isParameterPack()) throw Speller::unsupportedArgument();
    if (!parameter->getIdentifier() || !parameter->getType()->isDependentType()) continue;
    const std::string name = parameter->getNameAsString();
    if (declaresName(pattern, *parameter))
      throw Refusal(0, "another declaration hides the 'auto' parameter '" + name + "'",
                    "rename one of the two");
    tests.push_back(
        isSame("decltype(" + name + ")", speller.spell(function.getParamDecl(i)->getType())));
  }
}

void addTests(const clang::FunctionDecl& function, const Speller& speller, Texts& tests) {
  const clang::FunctionDecl* pattern = function.getTemplateInstantiationPattern();
  if (!pattern ||
      (pattern->getFriendObjectKind() && pattern->getLexicalParent()->isDependentContext()))
    throw Refusal(0, "it lies in a friend that a class template defines",
                  "move the loops into a member function, and call that");
  const clang::TemplateArgumentList* arguments = function.getTemplateSpecializationArgs();
  if (!arguments) return;
  const clang::FunctionTemplateDecl* described = pattern->getDescribedFunctionTemplate();
  if (!described) throw Speller::unsupportedArgument();
  bool hasAuto = false;
  for (const auto& [parameter, argument] :
       llvm::zip(*described->getTemplateParameters(), arguments->asArray())) {
    hasAuto |= parameter->isImplicit();
    // The text cannot depend on a parameter that has no name.
    if (parameter->isImplicit() || !parameter->getIdentifier()) continue;
    const std::string name = parameter->getNameAsString();
    const auto* number = dyn_cast<clang::NonTypeTemplateParmDecl>(parameter);
    if (argument.getKind() == clang::TemplateArgument::Type)
      tests.push_back(isSame(name, speller.spell(argument)));
    else if (argument.getKind() == clang::TemplateArgument::Integral && number &&
             !number->getType()->isDependentType() && !number->getType()->getContainedDeducedType())
      tests.push_back(fmt::format("(unsigned long){} == {}", name, Speller::bitsOf(argument)));
    else
      throw Speller::unsupportedArgument();
  }
  if (hasAuto) addAutoTests(function, *pattern, speller, tests);
}

}  // namespace

std::vector<const clang::DeclaratorDecl*> definitionsIn(const clang::TranslationUnitDecl& unit) {
  return Definitions(&unit).inOrder();
}

std::string instanceName(const clang::FunctionDecl& function) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  for (const clang::DeclContext* context : instancesAround(function)) {
    const auto* record = dyn_cast<clang::ClassTemplateSpecializationDecl>(context);
    if (const clang::TemplateArgumentList* arguments =
            record ? &record->getTemplateArgs()
                   : llvm::cast<clang::FunctionDecl>(context)->getTemplateSpecializationArgs())
      printTemplateArgumentList(stream, arguments->asArray(),
                                function.getASTContext().getPrintingPolicy());
  }
  return text;
}

Texts instanceTests(const clang::FunctionDecl& function, clang::SourceLocation where) {
  const clang::ASTContext& ast = function.getASTContext();
  const Speller speller(ast, where);
  Texts tests;
  for (const clang::DeclContext* context : instancesAround(function)) {
    // Within a class template, its bare name stands for the instantiation.
    if (const auto* record = dyn_cast<clang::ClassTemplateSpecializationDecl>(context))
      tests.push_back(isSame(record->getKindName().str() + " " + record->getNameAsString(),
                             speller.spell(ast.getRecordType(record))));
    else
      addTests(*llvm::cast<clang::FunctionDecl>(context), speller, tests);
  }
  if (!tests.empty() && !ast.getLangOpts().CPlusPlus11)
    throw Refusal(0, "it lies in a template, and the code for that needs C++11 or later",
                  "build with -std=c++11 or later");
  return tests;
}

}  // namespace lw
