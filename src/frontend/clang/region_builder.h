#pragma once

#include <optional>
#include <vector>

#include "frontend/clang/openmp_loops.h"
#include "frontend/clang/regions.h"
#include "frontend/clang/syntax.h"
#include "frontend/clang/variable_uses.h"

namespace lw {

using Statements = std::vector<const clang::Stmt*>;

bool isLoop(const clang::Stmt* stmt);

/// Where a walk through the program stands.
struct Surroundings {
  const clang::FunctionDecl* function = nullptr;  ///< The innermost, which may be a lambda's.
  Statements ancestors;                           ///< Outermost first, through lambdas too.
  std::optional<VariableUses> uses;               ///< Of `function`, once they are needed.
  /// By its first token, each loop as it was first met: in a template, the pattern's.
  std::map<size_t, const clang::ForStmt*> patterns;
};

/// Makes regions of statements.
class RegionBuilder {
 public:
  RegionBuilder(const Syntax& syntax, const Dialect& dialect, const MacroTest& isMacro,
                SourceEditor& editor, Surroundings& around)
      : syntax_(syntax), dialect_(dialect), isMacro_(isMacro), editor_(editor), around_(around) {}

  /// From `firstToken`, or from a pragma before it that must stay on the loop, to the statements'
  /// end.
  TokenRange extentOf(const Statements& statements, size_t firstToken) const;

  /// Fills in all that follows a region's `refusal`, but for the hints. Throws Refusal.
  void build(const Statements& statements, TokenRange tokens, MarkedRegion& region);

 private:
  void checkFunction() const;
  Pragmas checkEnclosingPragmas(size_t firstToken) const;
  void lower(const Statements& statements, TokenRange tokens, MarkedRegion& region);
  void takeClauses(const Statements& statements, const OpenMpLoops& loops, MarkedRegion& region);
  void checkSpelling(const MarkedRegion& region, TokenRange tokens,
                     clang::SourceLocation location) const;

  const Syntax& syntax_;
  const Dialect& dialect_;
  const MacroTest& isMacro_;
  SourceEditor& editor_;
  Surroundings& around_;
  Pragmas filePragmas_ = syntax_.log.pragmasIn({0, syntax_.log.tokens.size()});
};

}  // namespace lw
