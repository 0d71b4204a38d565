#pragma once

#include <vector>

#include "frontend/clang/private_variables.h"
#include "frontend/clang/syntax.h"
#include "frontend/clang/variable_uses.h"
#include "frontend/marked_source.h"

namespace lw {

/// Lowers consecutive statements of a function, and leaves the region's position, hints and
/// options unset. `inParallel` says that other threads may share the function's variables. Throws
/// Refusal.
BoundRegion lowerStatements(const std::vector<const clang::Stmt*>& statements, const Syntax& syntax,
                            const VariableUses& uses, bool inParallel,
                            const PrivateVariables& privates);

}  // namespace lw
