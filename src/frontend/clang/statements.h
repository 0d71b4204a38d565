#pragma once

#include <vector>

#include "frontend/clang/private_variables.h"
#include "frontend/clang/syntax.h"
#include "frontend/clang/variable_uses.h"
#include "frontend/marked_source.h"
#include "frontend/openmp.h"

namespace lw {

/// The OpenMP directives whose constructs hold a region's call site.
struct EnclosingOpenMp {
  Pragmas directives;
  bool inParallel = false;  ///< Whether other threads may share the function's variables.
};

/// Lowers consecutive statements of a function, and leaves the region's position, hints and
/// options unset. Throws Refusal.
BoundRegion lowerStatements(const std::vector<const clang::Stmt*>& statements, const Syntax& syntax,
                            const VariableUses& uses, const EnclosingOpenMp& around,
                            const PrivateVariables& privates);

}  // namespace lw
