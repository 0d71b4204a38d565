#include "frontend/clang/regions.h"

#include <clang/AST/DeclTemplate.h>
#include <clang/AST/ExprCXX.h>

#include "frontend/clang/clauses.h"
#include "frontend/clang/instances.h"
#include "frontend/clang/region_builder.h"
#include "frontend/clause_check.h"
#include "frontend/headers.h"
#include "frontend/region_list.h"

namespace lw {
namespace {

using llvm::dyn_cast;
using llvm::isa;
using Origin = MarkedRegion::Origin;

/// Such as "::solver::Grid::step".
std::string qualifiedName(const clang::DeclContext* context) {
  if (context->isTranslationUnit()) return "";
  const auto* named = dyn_cast<clang::NamedDecl>(context);
  const std::string name = named && !context->isInlineNamespace() ? named->getNameAsString() : "";
  return qualifiedName(context->getParent()) + (name.empty() ? "" : "::" + name);
}

int depthOf(const clang::Stmt* stmt) {
  if (!stmt) return 0;
  int depth = 0;
  for (const clang::Stmt* child : stmt->children()) depth = std::max(depth, depthOf(child));
  return depth + isLoop(stmt);
}

class RegionFinder {
 public:
  RegionFinder(clang::ASTContext& ast, Transcript& transcript, const Dialect& dialect,
               const Adoption& adoption, const MacroTest& isMacro, MarkedSource& source)
      : syntax_{ast, transcript.log},
        transcript_(transcript),
        adoption_(adoption),
        source_(source),
        editor_(transcript.log),
        builder_(syntax_, dialect, isMacro, editor_, around_) {
    for (Marker& marker : transcript.markers)
      if (marker.kind != Marker::Kind::EndScop) markers_[marker.token] = &marker;
  }

  void run() {
    for (const Marker& marker : transcript_.markers) {
      try {
        editor_.removeMarker(marker.token);
      } catch (const Refusal& refusal) {
        stuckMarkers_.emplace(marker.token, refusal);
      }
    }
    const clang::TranslationUnitDecl* unit = syntax_.ast.getTranslationUnitDecl();
    for (const clang::Decl* declaration : unit->decls()) noteLinkage(*declaration);
    for (const clang::DeclaratorDecl* definition : definitionsIn(*unit))
      visitDefinition(*definition);
    name_ = "";
    refuseUnplaced();
    source_.regions = arrange(std::move(found_));
    source_.replacements = editor_.replacements();
  }

 private:
  // ---- The walk ----

  void noteLinkage(const clang::Decl& declaration) {
    const auto* named = dyn_cast<clang::DeclaratorDecl>(&declaration);
    // C++ mangles such names.
    if (named && !syntax_.ast.getLangOpts().CPlusPlus &&
        named->getFormalLinkage() == clang::Linkage::Internal)
      source_.staticNames.insert(named->getNameAsString());
  }

  void visitDefinition(const clang::DeclaratorDecl& definition) {
    name_ = definition.getNameAsString();
    const auto* function = dyn_cast<clang::FunctionDecl>(&definition);
    // A header's inline functions are many, and most files call few of them.
    isNeeded_ = !function || function->isReferenced() || !function->isInlined() ||
                function->isTemplateInstantiation() || adoption_.everyLoop ||
                syntax_.ast.getSourceManager().isInMainFile(function->getLocation());
    adoptsAll_ = function && adoption_.takesFunction(qualifiedName(function));
    if (function) return visitBody(*function);
    if (const auto& variable = llvm::cast<clang::VarDecl>(definition); !variable.isConstexpr())
      visit(variable.getInit());
  }

  void visitBody(const clang::FunctionDecl& function) {
    if (!function.getBody() || !bodies_.emplace(&function, bodies_.size() + 1).second) return;
    const clang::FunctionDecl* outer = std::exchange(around_.function, &function);
    around_.uses.reset();
    visit(function.getBody());
    around_.function = outer;
    around_.uses.reset();
  }

  void visit(const clang::Stmt* stmt) {
    if (!stmt) return;
    if (const auto* lambda = dyn_cast<clang::LambdaExpr>(stmt)) {
      visitBody(*lambda->getCallOperator());
      if (const clang::FunctionTemplateDecl* generic = lambda->getDependentCallOperator())
        for (const clang::FunctionDecl* instance : generic->specializations()) visitBody(*instance);
      return;
    }
    if (const clang::IfStmt* clauses = syntax_.asClauses(stmt)) {
      const auto found = markers_.find(*syntax_.findToken(clauses->getIfLoc()));
      if (found != markers_.end())
        resolveClauses(syntax_, *clauses, *found->second, transcript_.errors);
      return visit(clauses->getElse());
    }
    const auto* block = around_.function ? dyn_cast<clang::CompoundStmt>(stmt) : nullptr;
    if (block || (around_.function && isLoop(stmt))) place(stmt);
    around_.ancestors.push_back(stmt);
    if (block) placeScops(block);
    for (const clang::Stmt* child : stmt->children()) visit(child);
    if (block && !adoption_.everyLoop) joinNeighbours(block);
    around_.ancestors.pop_back();
  }

  // ---- What makes a region ----

  void place(const clang::Stmt* stmt) {
    const std::optional<size_t> first = syntax_.findToken(stmt->getBeginLoc());
    if (!first) return;
    if (const auto* loop = dyn_cast<clang::ForStmt>(stmt)) around_.patterns.emplace(*first, loop);
    const size_t count = found_.size();
    const TokenRange pragmas = syntax_.log.pragmasBefore(*first);
    for (size_t token = pragmas.begin; token < pragmas.end; ++token)
      if (const auto found = markers_.find(token);
          found != markers_.end() && found->second->kind != Marker::Kind::Scop)
        addMarked(*found->second, found->second->location, token, {stmt});
    if (found_.size() == count && isNeeded_ && isLoop(stmt)) adopt(stmt, *first);
    if (found_.size() > count && isLoop(stmt)) nests_[stmt] = count;
  }

  void adopt(const clang::Stmt* loop, size_t first) {
    const Pragmas directives = loopDirectives(syntax_.pragmasOn(loop));
    if (sharesLoop(directives) && (adoption_.openmp || adoptsAll_)) {
      MarkedRegion& region = add(adoption_.openmp ? Origin::OpenMp : Origin::Function,
                                 loop->getBeginLoc(), first, {loop});
      region.line = region.bound.region.line = directives[0]->line;
    } else if (adoptsAll_ && !isa<clang::DoStmt>(loop)) {
      MarkedRegion& region = add(Origin::Function, loop->getBeginLoc(), first, {loop});
      if (!region.refusal && !adoption_.everyLoop && isTiny(region.bound.region))
        region.refusal =
            Refusal(0, "its loops are too short to gain",
                    "put `#pragma loopwright` on the loop if it should be taken all the same");
    }
  }

  void placeScops(const clang::CompoundStmt* block) {
    const std::optional<size_t> open = syntax_.findToken(block->getLBracLoc()),
                                close = syntax_.findToken(block->getRBracLoc());
    if (!open || !close) return;
    for (auto next = markers_.upper_bound(*open); next != markers_.end() && next->first < *close;
         ++next) {
      const Marker& marker = *next->second;
      if (marker.kind != Marker::Kind::Scop || marker.endToken >= *close) continue;
      if (const auto statements = childrenIn(block, {marker.token, marker.endToken}))
        addScop(marker, *statements);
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
        addMarked(marker, std::exchange(isFirst, false) ? marker.location : start,
                  begin == statements.begin() ? marker.token : *syntax_.findToken(start),
                  {begin, end});
        for (const clang::Stmt* stmt : llvm::make_range(begin, end)) inScops_.insert(stmt);
      }
      begin = std::find_if_not(end, statements.end(), isDeclaration);
    }
    if (isFirst) refuse(marker, {0, "it holds no loop"});
  }

  void joinNeighbours(const clang::CompoundStmt* block) {
    Statements run;
    for (const clang::Stmt* wrapped : block->body()) {
      const clang::Stmt* stmt = syntax_.unwrap(wrapped);
      const bool isNest = nests_.contains(stmt) && !inScops_.contains(stmt);
      if (!isNest || !mayJoin(regionsOf(run), found_[nests_.at(stmt)].region))
        addJoint(std::exchange(run, {}));
      if (isNest) run.push_back(stmt);
    }
    addJoint(run);
  }

  std::vector<const MarkedRegion*> regionsOf(const Statements& nests) const {
    std::vector<const MarkedRegion*> regions;
    regions.reserve(nests.size());
    for (const clang::Stmt* nest : nests) regions.push_back(&found_[nests_.at(nest)].region);
    return regions;
  }

  void addJoint(const Statements& nests) {
    if (nests.size() < 2) return;
    const size_t first = nests_.at(nests[0]);
    MarkedRegion& joint =
        add(Origin::Joint, nests[0]->getBeginLoc(), found_[first].tokens.begin, nests);
    joint.line = joint.bound.region.line = found_[first].region.line;
    Hints& hints = joint.bound.region.hints;
    for (const MarkedRegion* nest : regionsOf(nests)) {
      const Hints& own = nest->bound.region.hints;
      hints.maxThreads = own.maxThreads;
      hints.sizes.insert(own.sizes.begin(), own.sizes.end());
    }
  }

  void refuseUnplaced() {
    for (const auto& [token, marker] : markers_) {
      if (placed_.contains(token)) continue;
      const auto stuck = stuckMarkers_.find(token);
      refuse(*marker,
             stuck != stuckMarkers_.end()
                 ? stuck->second
                 : Refusal(0, "it does not mark whole statements of one block",
                           "put both ends of the region between statements of the same block"));
    }
  }

  // ---- One region ----

  /// As the user's compiler calls it.
  std::string fileNameAt(const clang::PresumedLoc& where, size_t token) const {
    const std::optional<size_t> header = headerAt(source_, syntax_.log[token].begin);
    std::string name = where.getFilename();
    return header && name == "./" + source_.headers[*header].path ? name.substr(2) : name;
  }

  MarkedRegion& list(Origin origin, clang::SourceLocation location, TokenRange tokens) {
    const clang::PresumedLoc where = syntax_.ast.getSourceManager().getPresumedLoc(location);
    const clang::FunctionDecl* function = around_.function;
    MarkedRegion region{fileNameAt(where, tokens.begin), name_, static_cast<int>(where.getLine()),
                        origin};
    region.isDormant = function && function->isTemplated();
    if (function && !region.isDormant) region.instance = instanceName(*function);
    found_.push_back({std::move(region), tokens, function ? bodies_.at(function) : 0});
    return found_.back().region;
  }

  void refuse(const Marker& marker, const Refusal& refusal) {
    placed_.insert(marker.token);
    list(Origin::Marker, marker.location, {marker.token, marker.token + 1}).refusal = refusal;
  }

  MarkedRegion& add(Origin origin, clang::SourceLocation location, size_t firstToken,
                    const Statements& statements) {
    const TokenRange tokens = builder_.extentOf(statements, firstToken);
    MarkedRegion& region = list(origin, location, tokens);
    for (const clang::Stmt* stmt : statements) region.depth = std::max(region.depth, depthOf(stmt));
    try {
      if (region.isDormant)
        throw Refusal(0, "this file does not instantiate its template",
                      "look at a file that uses the template");
      builder_.build(statements, tokens, region);
    } catch (const Refusal& refusal) {
      region.refusal = refusal;
    }
    return region;
  }

  void addMarked(const Marker& marker, clang::SourceLocation location, size_t firstToken,
                 const Statements& statements) {
    placed_.insert(marker.token);
    MarkedRegion& region = add(Origin::Marker, location, firstToken, statements);
    if (stuckMarkers_.contains(marker.token)) region.refusal = stuckMarkers_.at(marker.token);
    if (region.refusal) return;
    try {
      region.bound.region.hints = hintsOf(marker.clauses, region.bound);
      if (region.team) region.bound.region.hints.maxThreads = 1;
      for (const auto& [token, message] : checkClauses(marker.clauses, region.bound))
        transcript_.warnings.push_back({marker.wordLocations[token], message});
    } catch (const DirectiveError& error) {
      transcript_.errors.push_back({marker.wordLocations[error.token], error.what()});
    }
  }

  Syntax syntax_;
  Transcript& transcript_;
  const Adoption& adoption_;
  MarkedSource& source_;
  SourceEditor editor_;
  Surroundings around_;
  RegionBuilder builder_;

  std::map<size_t, Marker*> markers_;       ///< By token.
  std::map<size_t, Refusal> stuckMarkers_;  ///< Why each of them cannot be removed.
  std::set<size_t> placed_;
  std::vector<FoundRegion> found_;
  std::map<const clang::Stmt*, size_t> nests_;  ///< The loops that are regions, and which.
  std::set<const clang::Stmt*> inScops_;
  std::map<const clang::FunctionDecl*, size_t> bodies_;  ///< Numbered from one.

  // Of the definition that is being visited:
  std::string name_;
  bool isNeeded_ = false, adoptsAll_ = false;
};

}  // namespace

void findRegions(clang::ASTContext& ast, Transcript& transcript, const Dialect& dialect,
                 const Adoption& adoption, const MacroTest& isMacro, MarkedSource& source) {
  RegionFinder(ast, transcript, dialect, adoption, isMacro, source).run();
}

}  // namespace lw
