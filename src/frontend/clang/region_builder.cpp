#include "frontend/clang/region_builder.h"

#include <clang/AST/DeclCXX.h>
#include <clang/AST/StmtCXX.h>

#include "frontend/clang/instances.h"
#include "frontend/clang/statements.h"
#include "frontend/other_pragmas.h"
#include "frontend/sharing.h"
#include "frontend/words.h"

namespace lw {
namespace {

using llvm::dyn_cast;
using llvm::isa;

/// Whether a semicolon follows the last token that the tree gives the statement.
bool endsBeforeSemicolon(const clang::Stmt* stmt) {
  if (const auto* loop = dyn_cast<clang::ForStmt>(stmt))
    return endsBeforeSemicolon(loop->getBody());
  if (const auto* loop = dyn_cast<clang::WhileStmt>(stmt))
    return endsBeforeSemicolon(loop->getBody());
  if (const auto* loop = dyn_cast<clang::CXXForRangeStmt>(stmt))
    return endsBeforeSemicolon(loop->getBody());
  if (const auto* choice = dyn_cast<clang::SwitchStmt>(stmt))
    return endsBeforeSemicolon(choice->getBody());
  if (const auto* attributed = dyn_cast<clang::AttributedStmt>(stmt))
    return endsBeforeSemicolon(attributed->getSubStmt());
  if (const auto* branch = dyn_cast<clang::IfStmt>(stmt))
    return endsBeforeSemicolon(branch->getElse() ? branch->getElse() : branch->getThen());
  return !isa<clang::CompoundStmt, clang::NullStmt, clang::DeclStmt, clang::CXXTryStmt>(stmt);
}

bool declaresConstant(const clang::Stmt* stmt) {
  const auto* declarations = dyn_cast<clang::DeclStmt>(stmt);
  return declarations && llvm::any_of(declarations->decls(), [](const clang::Decl* declaration) {
           const auto* variable = dyn_cast<clang::VarDecl>(declaration);
           return variable && variable->isConstexpr();
         });
}

/// `[[omp::directive(...)]]` or `[[using omp: ...]]`, which our parser passes over.
bool hasOpenMpAttribute(const TokenLog& log) {
  for (size_t at = 1; at + 2 < log.tokens.size(); ++at)
    if (log[at].text == "omp" &&
        (log[at + 1].text == "::" ? isOneOf(log[at + 2].text, {"directive", "sequence", "decl"})
                                  : log[at - 1].text == "using" && log[at + 1].text == ":"))
      return true;
  return false;
}

}  // namespace

bool isLoop(const clang::Stmt* stmt) {
  return isa<clang::ForStmt, clang::WhileStmt, clang::DoStmt, clang::CXXForRangeStmt>(stmt);
}

TokenRange RegionBuilder::extentOf(const Statements& statements, size_t firstToken) const {
  const TokenLog& log = syntax_.log;
  TokenRange tokens{firstToken,
                    syntax_.findToken(statements.back()->getEndLoc()).value_or(firstToken) + 1};
  if (endsBeforeSemicolon(statements.back())) tokens.end = log.nextPlain(tokens.end) + 1;
  const Pragmas pragmas = syntax_.pragmasOn(statements.front());
  for (const LoggedToken* pragma : pragmas)
    if (bindsToLoop(*pragma) || llvm::is_contained(loopDirectives(pragmas), pragma))
      tokens.begin = std::min<size_t>(tokens.begin, pragma - log.tokens.data());
  return tokens;
}

void RegionBuilder::build(const Statements& statements, TokenRange tokens, MarkedRegion& region) {
  const clang::SourceLocation location = statements.front()->getBeginLoc();
  checkFunction();
  // The call site would stretch a construct such as `omp single` over all the statements.
  for (const LoggedToken* pragma : syntax_.log.pragmasIn(syntax_.log.pragmasBefore(tokens.begin)))
    if (statements.size() > 1 && dialect_.openmp && isOpenMp(*pragma) &&
        !startsWithAny(*pragma, {"omp barrier", "omp flush", "omp taskwait"}))
      throw unsupported(*pragma, "on the first of several statements");
  lower(statements, tokens, region);
  region.instanceTests = instanceTests(*around_.function, location);
  checkSpelling(region, tokens, location);
  region.begin = editor_.before(tokens.begin);
  region.end = editor_.after(tokens.end - 1);

  Region& lowered = region.bound.region;
  lowered.file = region.file;
  lowered.function = region.function;
  lowered.line = region.line;
  lowered.signedWraps = dialect_.signedWraps;
  lowered.mathErrno = dialect_.mathErrno;
}

void RegionBuilder::checkFunction() const {
  if (dialect_.refusal)
    throw Refusal(0, *dialect_.refusal,
                  "compile this file with other flags; the manual's page on commands lists those "
                  "that stand in the way");
  if (dialect_.openmp && hasOpenMpAttribute(syntax_.log))
    throw Refusal(0, "the file has a directive of OpenMP in the form of an attribute",
                  "write it as `#pragma omp`");
  for (const clang::DeclContext* context = around_.function; context;
       context = context->getParent()) {
    const auto* function = dyn_cast<clang::FunctionDecl>(context);
    // A lambda is constexpr whenever it can be.
    const auto* method = dyn_cast<clang::CXXMethodDecl>(context);
    if (function && function->isConstexpr() && !(method && method->getParent()->isLambda()))
      throw Refusal(0, "it lies in a constexpr function",
                    "move the loops into a function that is not constexpr");
  }
  if (llvm::any_of(around_.ancestors, declaresConstant))
    throw Refusal(0, "it lies in the initialiser of a constexpr variable",
                  "drop `constexpr`, unless the value is needed at compile time");
  if (!syntax_.ast.getLangOpts().CPlusPlus && around_.function->isInlined() &&
      around_.function->isExternallyVisible())
    throw Refusal(0, "it lies in an inline function that is not static",
                  "make the function `static inline`");
}

/// Returns those that are OpenMP's.
Pragmas RegionBuilder::checkEnclosingPragmas(size_t firstToken) const {
  Pragmas directives;
  int loops = 0;
  const auto check = [&](const Pragmas& pragmas) {
    for (const LoggedToken* pragma : pragmas) {
      checkEnclosingPragma(*pragma, loops, dialect_.openmp);
      if (dialect_.openmp && isOpenMp(*pragma)) directives.push_back(pragma);
    }
  };
  check(syntax_.log.pragmasIn(syntax_.log.pragmasBefore(firstToken)));
  for (const clang::Stmt* ancestor : llvm::reverse(around_.ancestors)) {
    loops += isLoop(ancestor);
    check(syntax_.pragmasOn(ancestor));
  }
  return directives;
}

void RegionBuilder::lower(const Statements& statements, TokenRange tokens, MarkedRegion& region) {
  const TokenLog& log = syntax_.log;
  EnclosingOpenMp around{checkEnclosingPragmas(tokens.begin)};
  around.inParallel = !around.directives.empty();
  const OpenMpLoops loops =
      dialect_.openmp ? findOpenMpLoops(syntax_, statements, dialect_.simdOnly) : OpenMpLoops{};
  for (const LoggedToken* pragma : log.pragmasIn(tokens))
    if (!llvm::is_contained(loops.pragmas, pragma)) checkInnerPragma(*pragma, dialect_.openmp);
  // The directive of a team's loop comes to stand around the call site.
  if (!loops.directives.empty() && loops.directives[0].kind == OpenMpLoop::Kind::Team)
    around.directives.push_back(loops.pragmas[0]);

  if (!around_.uses) around_.uses.emplace(syntax_, *around_.function);
  region.bound = lowerStatements(statements, syntax_, *around_.uses, around, loops.privates);
  for (const LoggedToken* pragma : filePragmas_)
    if (pragma < &log[tokens.begin]) checkEarlierPragma(*pragma, region.bound, dialect_.openmp);
  applyDirectives(loops.directives, region.bound);
  takeClauses(statements, loops, region);
}

/// The call site can act on a directive only if the region is that directive's loop.
void RegionBuilder::takeClauses(const Statements& statements, const OpenMpLoops& loops,
                                MarkedRegion& region) {
  const auto* sole = statements.size() == 1 ? dyn_cast<clang::ForStmt>(statements[0]) : nullptr;
  BoundRegion& bound = region.bound;
  for (const OpenMpLoop& directive : loops.directives) {
    const bool isTeam = directive.kind == OpenMpLoop::Kind::Team;
    const bool needsSite = isTeam || (directive.kind == OpenMpLoop::Kind::Parallel &&
                                      !(directive.condition + directive.threads).empty());
    if (!needsSite) continue;
    if (&directive != loops.directives.data() || !loops.privates.contains(sole))
      throw Refusal(directive.line,
                    std::string(isTeam ? "'omp for'" : "OpenMP's 'if' or 'num_threads' clause") +
                        " is supported only on a region's own loop",
                    "mark that loop instead");
    bound.threads = directive.threads;
    if (!directive.condition.empty())
      bound.precondition =
          directive.condition + (bound.precondition.empty() ? "" : " && " + bound.precondition);
    if (!isTeam) continue;
    region.team =
        readTeamLoop(syntax_, *around_.patterns.at(syntax_.tokensOf(sole).begin), editor_);
    restrictToShare(bound);
    bound.region.hints.maxThreads = 1;
  }
}

/// The user's compiler must read both the loops and our arguments as we do.
void RegionBuilder::checkSpelling(const MarkedRegion& region, TokenRange tokens,
                                  clang::SourceLocation location) const {
  for (size_t token = tokens.begin; token < tokens.end; ++token) {
    const auto quirks = syntax_.log.quirks.find(syntax_.log[token].begin);
    if (quirks != syntax_.log.quirks.end() && quirks->second.ambiguousLine)
      throw Refusal(0,
                    "it uses __LINE__ in a macro call of several lines, where compilers disagree",
                    "write the macro call on one line");
  }
  std::vector<std::string> texts = region.bound.arguments;
  texts.insert(texts.end(), {region.bound.precondition, region.bound.threads});
  llvm::append_range(texts, region.instanceTests);
  for (const std::string& text : texts)
    for (const std::string& word : splitWords(text))
      if (isIdentifier(word) && isMacro_(word, location))
        throw Refusal(0, "'" + word + "' is both a variable and a macro", "rename one of the two");
}

}  // namespace lw
