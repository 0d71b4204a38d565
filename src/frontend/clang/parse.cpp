#include "frontend/clang/parse.h"

#include <clang/AST/ASTConsumer.h>
#include <clang/AST/DeclBase.h>
#include <clang/AST/Type.h>
#include <clang/Basic/DiagnosticSema.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Frontend/Utils.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Lex/PreprocessorOptions.h>
#include <fmt/core.h>
#include <llvm/ADT/ScopeExit.h>
#include <llvm/ADT/StringExtras.h>

#include <bit>
#include <filesystem>

#include "frontend/clang/predefined.h"
#include "frontend/clang/regions.h"
#include "frontend/clang/resources.h"
#include "frontend/clang/transcript.h"
#include "frontend/headers.h"

namespace lw {
namespace {

/// g++ accepts `double (*p)[n] = (double (*)[n])q`, where Clang sees two different types. The
/// variable is usable all the same, and lowering refuses its initialiser.
bool isArrayShapeMismatch(const clang::Diagnostic& diagnostic) {
  constexpr unsigned kEntity = 0, kType = 1, kVariable = 0;
  return diagnostic.getID() == clang::diag::err_init_conversion_failed &&
         diagnostic.getRawArg(kEntity) == kVariable &&
         clang::QualType::getFromOpaquePtr(std::bit_cast<void*>(diagnostic.getRawArg(kType)))
             ->isVariablyModifiedType();
}

/// Keeps the first error and prints nothing: the user's compiler will have its own say.
struct FirstError : clang::DiagnosticConsumer {
  std::optional<MarkerFault> error;

  void HandleDiagnostic(clang::DiagnosticsEngine::Level level,
                        const clang::Diagnostic& diagnostic) override {
    if (error || level < clang::DiagnosticsEngine::Error || isArrayShapeMismatch(diagnostic))
      return;
    llvm::SmallString<128> message;
    diagnostic.FormatDiagnostic(message);
    error = {diagnostic.getLocation(), message.str().str()};
  }
};

/// Parses, skipping the bodies of C's functions in system headers, such as the intrinsics. Those of
/// C++ libraries may be inlined.
class ParseAction : public clang::ASTFrontendAction {
  struct Consumer : clang::ASTConsumer {
    explicit Consumer(const clang::SourceManager& sources) : sources(sources) {}
    bool shouldSkipFunctionBody(clang::Decl* function) override {
      return sources.isInSystemHeader(function->getLocation()) && !function->isTemplated() &&
             function->getDeclContext()->getRedeclContext()->isTranslationUnit();
    }
    const clang::SourceManager& sources;
  };

  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& compiler,
                                                        llvm::StringRef) override {
    return std::make_unique<Consumer>(compiler.getSourceManager());
  }
};

std::vector<std::string> argumentsFor(const std::string& path, const Dialect& dialect) {
  std::vector<std::string> arguments = {
      "clang",
      "-fsyntax-only",
      "-resource-dir",
      clangResources(),
      "-Wno-everything",
      "-fno-spell-checking",
      "-ferror-limit=0",
      "-D__malloc__(...)=__malloc__",  // gcc's omp.h gives this attribute arguments.
  };
  arguments.insert(arguments.end(), dialect.flags.begin(), dialect.flags.end());
  // For later versions Clang's omp.h has variants of a function, which need a parse under -fopenmp.
  if (dialect.predefined.contains("_OPENMP")) arguments.emplace_back("-D_OPENMP=201511");
  if (!dialect.systemFolders.empty()) arguments.emplace_back("-nostdinc");
  // The compiler's own headers need its built-ins, so Clang's go first; omp.h may be only there.
  for (const std::string& folder : dialect.systemFolders) {
    std::error_code absent;
    if (std::filesystem::exists(folder + "/stdarg.h", absent))
      arguments.insert(arguments.end(),
                       {"-isystem", clangResources() + "/include", "-idirafter", folder});
    else
      arguments.insert(arguments.end(), {"-isystem", folder});
  }
  arguments.push_back(path);
  return arguments;
}

std::shared_ptr<clang::CompilerInvocation> invocationFor(const std::string& path,
                                                         const std::string& text,
                                                         const Dialect& dialect,
                                                         FirstError& errors) {
  const std::vector<std::string> arguments = argumentsFor(path, dialect);
  std::vector<const char*> words(arguments.size());
  std::ranges::transform(arguments, words.begin(), &std::string::c_str);
  std::shared_ptr invocation = clang::createInvocation(
      words, {.Diags = clang::CompilerInstance::createDiagnostics(
                  new clang::DiagnosticOptions, &errors, /*ShouldOwnClient=*/false)});
  if (!invocation || errors.error) return nullptr;
  invocation->getFrontendOpts().SkipFunctionBodies = true;
  // In a shared library, another library may replace an exported function; Clang must be told.
  const auto defines = [&](const char* macro) { return dialect.predefined.contains(macro); };
  invocation->getLangOpts().SemanticInterposition =
      defines("__PIC__") && !defines("__PIE__") &&
      (!defines("__clang__") || llvm::is_contained(dialect.flags, "-fsemantic-interposition"));
  if (dialect.signedWraps)
    invocation->getLangOpts().setSignedOverflowBehavior(clang::LangOptions::SOB_Defined);
  invocation->getFrontendOpts().DisableFree = false;
  invocation->getPreprocessorOpts().addRemappedFile(
      path, llvm::MemoryBuffer::getMemBufferCopy(text, path).release());
  return invocation;
}

std::string placeOf(const clang::SourceManager& sources, clang::SourceLocation location) {
  const clang::PresumedLoc where = sources.getPresumedLoc(location);
  if (where.isInvalid()) return "";
  return fmt::format("{}:{}:{}: ", where.getFilename(), where.getLine(), where.getColumn());
}

/// A diagnostic as compilers print it, with the source line and a caret.
std::string render(const clang::SourceManager& sources, std::string_view severity,
                   const MarkerFault& fault) {
  const auto [file, offset] = sources.getDecomposedExpansionLoc(fault.location);
  const llvm::StringRef text = sources.getBufferData(file);
  const size_t begin = text.take_front(offset).rfind('\n') + 1;
  std::string indent = text.slice(begin, offset).str();
  std::ranges::replace_if(indent, [](char character) { return character != '\t'; }, ' ');
  return fmt::format("{}{}: {}\n{:5} | {}\n      | {}^", placeOf(sources, fault.location), severity,
                     fault.message, sources.getPresumedLineNumber(fault.location),
                     text.slice(begin, text.find_first_of("\r\n", offset)).str(), indent);
}

/// Each once, however many instantiations of a template it was found in.
std::vector<std::string> renderAll(const clang::SourceManager& sources, std::string_view severity,
                                   const std::vector<MarkerFault>& faults) {
  std::vector<std::string> texts;
  for (const MarkerFault& fault : faults)
    if (std::string text = render(sources, severity, fault); !llvm::is_contained(texts, text))
      texts.push_back(std::move(text));
  return texts;
}

void throwIfMalformed(const clang::SourceManager& sources, const Transcript& transcript) {
  if (!transcript.errors.empty())
    throw SourceError(llvm::join(renderAll(sources, "error", transcript.errors), "\n"));
}

bool isObjectMacro(clang::Preprocessor& preprocessor, const std::string& name,
                   clang::SourceLocation location) {
  const clang::IdentifierInfo* identifier = preprocessor.getIdentifierInfo(name);
  const clang::MacroInfo* macro =
      preprocessor
          .getMacroDefinitionAtLoc(identifier,
                                   preprocessor.getSourceManager().getExpansionLoc(location))
          .getMacroInfo();
  return macro && macro->isObjectLike() &&
         (macro->getNumTokens() != 1 ||
          macro->getReplacementToken(0).getIdentifierInfo() != identifier);
}

/// Fills in `source` from a finished parse.
void collect(clang::CompilerInstance& compiler, Transcript& transcript,
             const FirstError& clangErrors, const Dialect& dialect, const Reach& reach,
             MarkedSource& source) {
  const clang::SourceManager& sources = compiler.getSourceManager();
  const bool isWhole = !transcript.passedLimit;
  const std::optional<MarkerFault>& error = isWhole ? clangErrors.error : transcript.passedLimit;
  if (isWhole && transcript.errors.empty()) checkMarkerPlacement(transcript);
  if (isWhole && transcript.errors.empty() && error &&
      transcript.clauseLocations.contains(error->location.getRawEncoding()))
    transcript.errors.push_back(*error);
  throwIfMalformed(sources, transcript);
  clang::Preprocessor& preprocessor = compiler.getPreprocessor();
  for (const auto& identifier : preprocessor.getIdentifierTable())
    if (identifier.getKey().starts_with("lw_") || identifier.getKey().starts_with("LW_"))
      source.reservedNames.insert(identifier.getKey().str());
  if (error) {
    source.parseError = placeOf(sources, error->location) + error->message;
    return;
  }

  const auto isMacro = [&](const std::string& name, clang::SourceLocation location) {
    return isObjectMacro(preprocessor, name, location);
  };
  source.begin = sources.getLocForStartOfFile(sources.getMainFileID()).getRawEncoding();
  source.headers = std::move(transcript.headers);
  source.includes = std::move(transcript.includes);
  if (!dialect.predefined.contains("__clang__")) nameHeadersAsGcc(source);
  markEditable(transcript.log, reach.headers, source);
  findRegions(compiler.getASTContext(), transcript, dialect, reach.adoption, isMacro, source);
  throwIfMalformed(sources, transcript);
  source.warnings = renderAll(sources, "warning", transcript.warnings);
}

}  // namespace

MarkedSource parseSource(const std::string& path, const std::string& text, const Dialect& dialect,
                         const Reach& reach) {
  MarkedSource source{{path, text}};
  FirstError errors;
  Transcript transcript;
  clang::CompilerInstance compiler;
  ParseAction action;

  const auto invocation = invocationFor(path, text, dialect, errors);
  if (invocation) {
    compiler.setInvocation(invocation);
    compiler.createDiagnostics(&errors, /*ShouldOwnClient=*/false);
  }
  if (!invocation || !compiler.createTarget() ||
      !action.BeginSourceFile(compiler, compiler.getFrontendOpts().Inputs[0])) {
    source.parseError = errors.error ? errors.error->message : "Clang does not accept the flags";
    return source;
  }
  const auto finish = llvm::make_scope_exit([&] { action.EndSourceFile(); });
  if (!dialect.predefined.empty())
    imitatePredefinedMacros(compiler.getPreprocessor(), dialect.predefined);
  recordTranscript(compiler.getPreprocessor(), transcript);
  llvm::consumeError(action.Execute());
  collect(compiler, transcript, errors, dialect, reach, source);
  return source;
}

std::vector<Region> parseRegions(const std::string& text) {
  const MarkedSource source = parseSource("input.c", text, {});
  if (source.parseError) throw InputError(*source.parseError);
  std::vector<Region> regions;
  for (const MarkedRegion& marked : source.regions) {
    if (marked.isDormant) continue;
    if (marked.refusal) throw Refusal(*marked.refusal);
    if (!marked.parent) regions.push_back(marked.bound.region);
  }
  return regions;
}

}  // namespace lw
