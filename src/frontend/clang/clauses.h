#pragma once

#include <vector>

#include "frontend/clang/syntax.h"
#include "frontend/clang/transcript.h"

namespace lw {

/// Reads what Clang made of `statement`, which stands for the marker's clauses: fills in the values
/// that are constant, and adds an error for a value that is no integer or a member that is none.
void resolveClauses(const Syntax& syntax, const clang::IfStmt& statement, Marker& marker,
                    std::vector<MarkerFault>& errors);

}  // namespace lw
