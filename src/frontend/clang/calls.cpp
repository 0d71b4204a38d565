// Inlining.

#include <clang/AST/Attr.h>

#include "frontend/clang/lowering.h"
#include "frontend/clang/nesting.h"
#include "frontend/other_pragmas.h"

namespace lw {
namespace {

using llvm::dyn_cast;
using llvm::isa;

constexpr size_t kDeepestCalls = 40;

/// Whether another library's definition may take this one's place when the program is loaded.
bool isInterposable(const clang::FunctionDecl& function) {
  return function.getASTContext().getLangOpts().SemanticInterposition &&
         function.isExternallyVisible() && function.getVisibility() == clang::DefaultVisibility &&
         !function.isInlined() && !function.isTemplateInstantiation();
}

/// Of a system header the log has no token but OpenMP's directives, so those are found by place.
std::vector<const LoggedToken*> pragmasInSystemCode(const Syntax& syntax, const clang::Stmt* body) {
  const clang::CharSourceRange place =
      syntax.ast.getSourceManager().getExpansionRange(body->getSourceRange());
  std::vector<const LoggedToken*> pragmas;
  for (clang::SourceLocation at = place.getBegin(); at < place.getEnd();
       at = at.getLocWithOffset(1))
    if (const std::optional<size_t> token = syntax.findToken(at))
      llvm::append_range(pragmas, syntax.log.pragmasIn({*token, *token + 1}));
  return pragmas;
}

}  // namespace

Target Lowering::resultOf(const clang::CallExpr* invocation) {
  Target result{{locals_.create("result")}};
  inlineCall(invocation, result);
  return result;
}

void Lowering::inlineCall(const clang::CallExpr* invocation, const Target& result) {
  noteLine(invocation);
  const clang::FunctionDecl* callee = invocation->getDirectCallee();
  if (!callee)
    throw refusal("it calls a function through a pointer",
                  "call the function by name, or pass it as a lambda to a template");
  llvm::ArrayRef<const clang::Expr*> arguments(invocation->getArgs(), invocation->getNumArgs());
  const auto* method = dyn_cast<clang::CXXMethodDecl>(callee);
  if (!method || !method->isImplicitObjectMemberFunction()) {
    discard(invocation->getCallee());
    return inlineBody(callee, nullptr, arguments, result);
  }

  const auto* memberCall = dyn_cast<clang::CXXMemberCallExpr>(invocation);
  const clang::Expr* object = memberCall ? memberCall->getImplicitObjectArgument() : arguments[0];
  if (!memberCall) arguments = arguments.drop_front();
  const auto* access = dyn_cast<clang::MemberExpr>(invocation->getCallee()->IgnoreParens());
  if (method->isVirtual() && !(access && access->hasQualifier()) &&
      method->getDevirtualizedMethod(object, false) != method)
    throw refusal("it calls " + inQuotes(method->getNameAsString()) + ", which is virtual",
                  "choose before the nest, and call a function that is not virtual");
  const auto evaluateObject = [&] {
    return object->getType()->isPointerType() ? dereference(pointee(object)) : place(object);
  };
  if (!method->isTrivial() || arguments.size() != 1)
    return inlineBody(method, evaluateObject, arguments, result);

  // An assignment that the compiler has written.
  Unsequenced operands(emitter_);
  const Target from = fixed(place(arguments[0]));
  operands.next();
  const Target to = fixed(evaluateObject());
  operands.next();
  copy(to, from, method->getFunctionObjectParameterType());
  writePointer(result, to);
}

void Lowering::checkInlinable(const clang::FunctionDecl* function) const {
  const clang::FunctionDecl* definition = function->getDefinition();
  const char* fault =
      !definition || !definition->getBody()     ? ""
      : function->getMostRecentDecl()->isWeak() ? ", which is weak"
      : definition->isVariadic()                ? ", which takes any number of arguments"
      : definition->isMultiVersion()            ? ", which has several versions"
      : llvm::count_if(frames_, [&](const Frame& f) { return f.function == definition; }) > 0
          ? ", which is recursive"
      : isInterposable(*definition)
          ? ", which another library could replace, as it is neither static nor inline"
          : nullptr;
  if (!fault && frames_.size() > kDeepestCalls)
    throw Refusal(0, "its calls are more than " + std::to_string(kDeepestCalls) + " deep",
                  "mark the loops inside the functions that it calls");
  if (fault)
    throw refusal("it calls " + inQuotes(function->getNameAsString()) + fault,
                  "move the call out of the nest, or define the function here as a small static "
                  "one, so that it can be inlined");
}

/// The tree does not show pragmas, and we read the function as sequential code.
void Lowering::checkPragmasIn(const clang::Stmt* body) const {
  const std::optional<size_t> first = syntax_.findToken(body->getBeginLoc()),
                              last = syntax_.findToken(body->getEndLoc());
  for (const LoggedToken* pragma :
       first&& last ? syntax_.log.pragmasIn({*first, *last}) : pragmasInSystemCode(syntax_, body)) {
    if (!isOpenMp(*pragma))
      checkInnerPragma(*pragma, false);
    else if (pragma->words != std::vector<std::string>{"omp", "simd"})
      throw refusal("it has " + inQuotes("#pragma " + pragma->text),
                    "remove the pragma from the function that the nest calls");
  }
}

void Lowering::inlineBody(const clang::FunctionDecl* function,
                          const std::function<Target()>& object,
                          llvm::ArrayRef<const clang::Expr*> arguments, const Target& result) {
  checkInlinable(function);
  function = function->getDefinition();
  const std::string calls = "it calls " + inQuotes(function->getNameAsString());
  Frame callee{.function = function, .result = result};
  callee.nesting = checkedNesting(function->getBody(), frame().nesting);
  if (const auto* constructor = dyn_cast<clang::CXXConstructorDecl>(function))
    for (const clang::CXXCtorInitializer* init : constructor->inits())
      callee.nesting = std::max(callee.nesting, checkedNesting(init->getInit(), frame().nesting));
  Unsequenced operands(emitter_);
  if (object) {
    const Place self = locals_.create("self");
    locals_.setPointer(self, object());
    callee.self = locals_.follow(self);
    operands.next();
  }
  if (arguments.size() != function->getNumParams())
    throw refusal(calls + " with other arguments than it declares",
                  "give the function a prototype that fits the call");
  for (const auto& [parameter, argument] : llvm::zip(function->parameters(), arguments)) {
    const clang::QualType type = parameter->getType();
    // Only a C function with no prototype is given what it does not expect.
    if (!type->isReferenceType() && !syntax_.ast.hasSimilarType(type, argument->getType()))
      throw refusal(calls + " with other arguments than it declares",
                    "give the function a prototype that fits the call");
    const Place local = callee.variables[parameter] = newLocal(parameter);
    initialise({{local}}, type, argument);
    operands.next();
  }

  const int line = emitter_.line;
  const bool isOutermost = frames_.size() == 1;
  frames_.push_back(std::move(callee));
  try {
    checkPragmasIn(function->getBody());
    emitter_.append(emitter_.upTo([&](const Emitter::Label& end) {
      frame().onReturn = end;
      if (const auto* constructor = dyn_cast<clang::CXXConstructorDecl>(function))
        initialiseMembers(constructor);
      statement(function->getBody());
    }));
  } catch (const Refusal& reason) {
    if (!isOutermost || reason.line == 0) throw;
    throw Refusal(line, calls + ", where " + reason.what(), reason.advice);
  }
  frames_.pop_back();
}

void Lowering::initialiseMembers(const clang::CXXConstructorDecl* constructor) {
  const clang::CXXRecordDecl* record = constructor->getParent();
  for (const clang::CXXCtorInitializer* init : constructor->inits()) {
    Target part = frame().self;
    clang::QualType type = syntax_.ast.getRecordType(record);
    if (init->isIndirectMemberInitializer())
      throw refusal("it initialises an anonymous member", "set or copy the members one by one");
    if (const clang::FieldDecl* field = init->getMember()) {
      part = member(part, field);
      type = field->getType();
    } else if (init->isBaseInitializer()) {
      type = clang::QualType(init->getBaseClass(), 0);
      const auto* specifier = llvm::find_if(record->bases(), [&](const auto& candidate) {
        return syntax_.ast.hasSameUnqualifiedType(candidate.getType(), type);
      });
      if (specifier == record->bases_end())
        throw refusal("it initialises a virtual base class",
                      "point a plain local pointer at the data before the nest, and index that");
      part = base(part, record, *specifier);
    }
    initialise(part, type, init->getInit());
  }
}

}  // namespace lw
