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

}  // namespace lw
