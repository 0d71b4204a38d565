#include "frontend/clang/regions.h"

#include <clang/AST/DeclFriend.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/StmtCXX.h>

#include "frontend/clang/clauses.h"
#include "frontend/clang/statements.h"
#include "frontend/clause_check.h"
#include "frontend/other_pragmas.h"
#include "frontend/words.h"

namespace lw {
namespace {

using llvm::dyn_cast;
using llvm::isa;
using Statements = std::vector<const clang::Stmt*>;

bool isLoop(const clang::Stmt* stmt) {
  return isa<clang::ForStmt, clang::WhileStmt, clang::DoStmt, clang::CXXForRangeStmt>(stmt);
}

/// Whether a semicolon follows the last token that the tree gives the statement.
bool endsBeforeSemicolon(const clang::Stmt* stmt) {
  if (const auto* loop = dyn_cast<clang::ForStmt>(stmt))
    return endsBeforeSemicolon(loop->getBody());
  if (const auto* attributed = dyn_cast<clang::AttributedStmt>(stmt))
    return endsBeforeSemicolon(attributed->getSubStmt());
  if (const auto* branch = dyn_cast<clang::IfStmt>(stmt))
    return endsBeforeSemicolon(branch->getElse() ? branch->getElse() : branch->getThen());
  return !isa<clang::CompoundStmt, clang::NullStmt, clang::DeclStmt>(stmt);
}

class RegionFinder {
 public:
  RegionFinder(clang::ASTContext& ast, Transcript& transcript, const Dialect& dialect,
               const MacroTest& isMacro, MarkedSource& source)
      : syntax_{ast, transcript.log},
        transcript_(transcript),
        dialect_(dialect),
        isMacro_(isMacro),
        source_(source),
        editor_(transcript.log) {
    for (Marker& marker : transcript.markers)
      if (marker.kind != Marker::Kind::EndScop) unplaced_[marker.token] = &marker;
  }

  void run() {
    for (const Marker& marker : transcript_.markers) {
      try {
        editor_.removeMarker(marker.token);
      } catch (const Refusal& refusal) {
        stuckMarkers_.emplace(marker.token, refusal);
      }
    }
    visit(*syntax_.ast.getTranslationUnitDecl());
    for (const auto& [token, marker] : unplaced_) {
      MarkedRegion& region = add(marker->location, {token, token + 1});
      const auto stuck = stuckMarkers_.find(token);
      region.refusal = stuck != stuckMarkers_.end()
                           ? stuck->second
                           : Refusal(0, "it does not mark whole statements of one block");
    }
    sortAndNest();
    source_.replacements = editor_.replacements();
  }

 private:
  // ---- The walk ----

  void visit(const clang::DeclContext& context) {
    for (const clang::Decl* declaration : context.decls()) {
      if (const auto* befriended = dyn_cast<clang::FriendDecl>(declaration))
        declaration = befriended->getFriendDecl();
      if (const auto* pattern = llvm::dyn_cast_or_null<clang::TemplateDecl>(declaration))
        declaration = pattern->getTemplatedDecl();
      if (!declaration || declaration->isImplicit()) continue;
      if (context.isTranslationUnit()) noteLinkage(*declaration);
      if (syntax_.ast.getSourceManager().isInSystemHeader(declaration->getLocation())) continue;
      const auto* function = dyn_cast<clang::FunctionDecl>(declaration);
      if (function && function->doesThisDeclarationHaveABody() && function->getBody()) {
        function_ = function;
        uses_.reset();
        visit(function->getBody());
        function_ = nullptr;
      }
      if (const auto* inner = dyn_cast<clang::DeclContext>(declaration)) visit(*inner);
    }
  }

  void noteLinkage(const clang::Decl& declaration) {
    const auto* named = dyn_cast<clang::DeclaratorDecl>(&declaration);
    // C++ mangles such names.
    if (named && !syntax_.ast.getLangOpts().CPlusPlus &&
        named->getFormalLinkage() == clang::Linkage::Internal)
      source_.staticNames.insert(named->getNameAsString());
  }

  void visit(const clang::Stmt* stmt) {
    if (!stmt) return;
    if (const clang::IfStmt* clauses = syntax_.asClauses(stmt)) {
      const auto found = unplaced_.find(*syntax_.findToken(clauses->getIfLoc()));
      if (found != unplaced_.end())
        resolveClauses(syntax_, *clauses, *found->second, transcript_.errors);
      return visit(clauses->getElse());
    }
    if (isLoop(stmt) || isa<clang::CompoundStmt>(stmt)) placeMarkers(stmt);
    ancestors_.push_back(stmt);
    if (const auto* block = dyn_cast<clang::CompoundStmt>(stmt)) placeScops(block);
    for (const clang::Stmt* child : stmt->children()) visit(child);
    ancestors_.pop_back();
  }

  void placeMarkers(const clang::Stmt* stmt) {
    const std::optional<size_t> first = syntax_.findToken(stmt->getBeginLoc());
    if (!first) return;
    const TokenRange pragmas = syntax_.log.pragmasBefore(*first);
    for (size_t token = pragmas.begin; token < pragmas.end; ++token) {
      const auto found = unplaced_.find(token);
      if (found == unplaced_.end() || found->second->kind == Marker::Kind::Scop) continue;
      addRegion(*found->second, found->second->location, token, {stmt});
      unplaced_.erase(found);
    }
  }

  void placeScops(const clang::CompoundStmt* block) {
    const std::optional<size_t> open = syntax_.findToken(block->getLBracLoc()),
                                close = syntax_.findToken(block->getRBracLoc());
    if (!open || !close) return;
    for (auto next = unplaced_.upper_bound(*open);
         next != unplaced_.end() && next->first < *close;) {
      const Marker& marker = *next->second;
      const bool fits = marker.kind == Marker::Kind::Scop && marker.endToken < *close;
      const std::optional<Statements> statements =
          fits ? childrenIn(block, {marker.token, marker.endToken}) : std::nullopt;
      if (statements) addScop(marker, *statements);
      next = statements ? unplaced_.erase(next) : std::next(next);
    }
  }

  /// The block's statements within a range, unless one of them crosses an end of it.
  std::optional<Statements> childrenIn(const clang::CompoundStmt* block, TokenRange range) const {
    Statements inside;
    for (const clang::Stmt* wrapped : block->body()) {
      const clang::Stmt* child = syntax_.unwrap(wrapped);
      const std::optional<size_t> first = syntax_.findToken(child->getBeginLoc()),
                                  last = syntax_.findToken(child->getEndLoc());
      if (!first || !last) return std::nullopt;
      if (range.contains({*first, *last + 1}))
        inside.push_back(child);
      else if (*last > range.begin && *first < range.end)
        return std::nullopt;
    }
    return inside;
  }

  /// Declarations stay outside the regions, to be visible after the scop.
  void addScop(const Marker& marker, const Statements& statements) {
    const auto isDeclaration = [](const clang::Stmt* stmt) { return isa<clang::DeclStmt>(stmt); };
    bool isFirst = true;
    for (auto begin = statements.begin(); begin != statements.end();) {
      const auto end = std::find_if(begin, statements.end(), isDeclaration);
      if (std::any_of(begin, end, [](const clang::Stmt* stmt) { return anyBelow(stmt, isLoop); })) {
        const clang::SourceLocation start = (*begin)->getBeginLoc();
        addRegion(marker, std::exchange(isFirst, false) ? marker.location : start,
                  begin == statements.begin() ? marker.token : *syntax_.findToken(start),
                  {begin, end});
      }
      begin = std::find_if_not(end, statements.end(), isDeclaration);
    }
    if (isFirst)
      add(marker.location, {marker.token, marker.token + 1}).refusal =
          Refusal(0, "it holds no loop");
  }

  // ---- One region ----

  MarkedRegion& add(clang::SourceLocation location, TokenRange tokens) {
    const clang::PresumedLoc where = syntax_.ast.getSourceManager().getPresumedLoc(location);
    found_.emplace_back(
        tokens, MarkedRegion{where.getFilename(), function_ ? function_->getNameAsString() : "",
                             static_cast<int>(where.getLine())});
    return found_.back().second;
  }

  void addRegion(const Marker& marker, clang::SourceLocation location, size_t firstToken,
                 const Statements& statements) {
    TokenRange tokens{firstToken,
                      syntax_.findToken(statements.back()->getEndLoc()).value_or(firstToken) + 1};
    if (endsBeforeSemicolon(statements.back())) tokens.end = syntax_.log.nextPlain(tokens.end) + 1;
    MarkedRegion& region = add(location, tokens);
    // A pragma that must stay directly on the loop goes inside with it.
    for (const LoggedToken* pragma : syntax_.log.pragmasIn(syntax_.log.pragmasBefore(firstToken)))
      if (bindsToLoop(*pragma))
        tokens.begin = std::min<size_t>(tokens.begin, pragma - syntax_.log.tokens.data());
    try {
      if (stuckMarkers_.contains(marker.token)) throw Refusal(stuckMarkers_.at(marker.token));
      checkFunction();
      region.bound = lower(statements, tokens);
      checkSpelling(region.bound, tokens, location);
      region.begin = editor_.before(tokens.begin);
      region.end = editor_.after(tokens.end - 1);
      describe(region, marker);
    } catch (const Refusal& refusal) {
      region.refusal = refusal;
    } catch (const DirectiveError& error) {
      transcript_.errors.push_back({marker.wordLocations[error.token], error.what()});
    }
  }

  void checkFunction() const {
    if (dialect_.refusal) throw Refusal(0, *dialect_.refusal);
    if (function_->isTemplated()) throw Refusal(0, "it lies in a template");
    if (function_->isConstexpr()) throw Refusal(0, "it lies in a constexpr function");
    if (llvm::any_of(ancestors_,
                     [](const clang::Stmt* stmt) { return isa<clang::LambdaExpr>(stmt); }))
      throw Refusal(0, "it lies in a lambda");
    if (!syntax_.ast.getLangOpts().CPlusPlus && function_->isInlined() &&
        function_->isExternallyVisible())
      throw Refusal(0, "it lies in an inline function that is not static");
  }

  BoundRegion lower(const Statements& statements, TokenRange tokens) {
    const TokenLog& log = syntax_.log;
    bool inParallel = false;
    const auto checkEnclosing = [&](const std::vector<const LoggedToken*>& pragmas, int loops) {
      for (const LoggedToken* pragma : pragmas) {
        checkEnclosingPragma(*pragma, loops, dialect_.openmp);
        inParallel |= dialect_.openmp && isOpenMp(*pragma);
      }
    };
    int loops = 0;
    checkEnclosing(log.pragmasIn(log.pragmasBefore(tokens.begin)), loops);
    for (const clang::Stmt* ancestor : llvm::reverse(ancestors_))
      checkEnclosing(syntax_.pragmasOn(ancestor), loops += isLoop(ancestor));
    for (const LoggedToken* pragma : log.pragmasIn(tokens))
      checkInnerPragma(*pragma, dialect_.openmp);

    if (!uses_) uses_.emplace(syntax_, *function_);
    BoundRegion bound = lowerStatements(statements, syntax_, *uses_, inParallel);
    for (const LoggedToken* pragma : log.pragmasIn({0, tokens.begin}))
      checkEarlierPragma(*pragma, bound, dialect_.openmp);
    if (dialect_.openmp)
      for (const clang::Stmt* stmt : statements) checkOpenMpLoops(stmt);
    return bound;
  }

  void checkOpenMpLoops(const clang::Stmt* stmt) const {
    if (!stmt || isa<clang::Expr>(stmt)) return;
    if (isa<clang::ForStmt>(stmt))
      for (const LoggedToken* pragma : syntax_.pragmasOn(stmt))
        if (isOpenMp(*pragma) && bindsToLoop(*pragma))
          checkOpenMpLoop(*pragma, lowerStatements({stmt}, syntax_, *uses_, false));
    for (const clang::Stmt* child : stmt->children()) checkOpenMpLoops(child);
  }

  /// The user's compiler must read both the loops and our arguments as we do.
  void checkSpelling(const BoundRegion& bound, TokenRange tokens,
                     clang::SourceLocation location) const {
    for (size_t token = tokens.begin; token < tokens.end; ++token) {
      const auto quirks = syntax_.log.quirks.find(syntax_.log[token].begin);
      if (quirks != syntax_.log.quirks.end() && quirks->second.ambiguousLine)
        throw Refusal(
            0, "it uses __LINE__ in a macro call of several lines, where compilers disagree");
    }
    for (const std::string& argument : bound.arguments)
      for (const std::string& word : splitWords(argument))
        if (isIdentifier(word) && isMacro_(word, location))
          throw Refusal(0, "'" + word + "' is both a variable and a macro");
  }

  void describe(MarkedRegion& marked, const Marker& marker) {
    Region& region = marked.bound.region;
    region.file = marked.file;
    region.function = marked.function;
    region.line = marked.line;
    region.signedWraps = dialect_.signedWraps;
    region.mathErrno = dialect_.mathErrno;
    region.hints = hintsOf(marker.clauses, marked.bound);
    for (const auto& [token, message] : checkClauses(marker.clauses, marked.bound))
      transcript_.warnings.push_back({marker.wordLocations[token], message});
  }

  void sortAndNest() {
    llvm::stable_sort(found_,
                      [](const auto& a, const auto& b) { return a.first.begin < b.first.begin; });
    for (auto& [tokens, region] : found_) {
      for (size_t outer = 0; outer < source_.regions.size(); ++outer)
        if (tokens.begin < found_[outer].first.end) region.parent = outer;
      source_.regions.push_back(std::move(region));
    }
  }

  Syntax syntax_;
  Transcript& transcript_;
  const Dialect& dialect_;
  const MacroTest& isMacro_;
  MarkedSource& source_;
  SourceEditor editor_;

  std::map<size_t, Marker*> unplaced_;      ///< By token.
  std::map<size_t, Refusal> stuckMarkers_;  ///< Why each of them cannot be removed.
  std::vector<std::pair<TokenRange, MarkedRegion>> found_;

  const clang::FunctionDecl* function_ = nullptr;
  std::optional<VariableUses> uses_;
  Statements ancestors_;
};

}  // namespace

void findRegions(clang::ASTContext& ast, Transcript& transcript, const Dialect& dialect,
                 const MacroTest& isMacro, MarkedSource& source) {
  RegionFinder(ast, transcript, dialect, isMacro, source).run();
}

}  // namespace lw
