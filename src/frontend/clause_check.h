#pragma once

#include <string>
#include <vector>

#include "frontend/directive.h"
#include "frontend/marked_source.h"

namespace lw {

struct ClauseWarning {
  size_t token = 0;  ///< Of the directive.
  std::string message;
};

/// The clauses that the code evidently contradicts. Nothing else depends on what clauses say.
std::vector<ClauseWarning> checkClauses(const std::vector<Clause>& clauses,
                                        const BoundRegion& bound);

/// Throws DirectiveError for a value that is not a positive constant.
Hints hintsOf(const std::vector<Clause>& clauses, const BoundRegion& bound);

/// Whether all that the block does with a scalar or array is to combine terms into it with one of
/// OpenMP's reduction operators.
bool isOnlyReduced(const Block& block, const std::string& name, const std::string& symbol);

/// Whether the first thing that the block's text does with a scalar is to read it.
bool isReadFirst(const Block& block, const std::string& name);

}  // namespace lw
