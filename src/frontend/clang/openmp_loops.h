#pragma once

#include <vector>

#include "frontend/clang/private_variables.h"
#include "frontend/clang/syntax.h"
#include "frontend/openmp.h"

namespace lw {

/// The loops of a region that stand under OpenMP's directives.
struct OpenMpLoops {
  std::vector<OpenMpLoop> directives;  ///< In source order.
  Pragmas pragmas;                     ///< All that those were read from.
  PrivateVariables privates;
};

/// Throws Refusal.
OpenMpLoops findOpenMpLoops(const Syntax& syntax, const std::vector<const clang::Stmt*>& statements,
                            bool simdOnly);

/// In a template, `loop` is the pattern's, as the header must serve every instantiation. Throws
/// Refusal.
MarkedRegion::Team readTeamLoop(const Syntax& syntax, const clang::ForStmt& loop,
                                SourceEditor& editor);

}  // namespace lw
