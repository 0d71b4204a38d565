#pragma once

#include <string>
#include <vector>

#include "analysis/model.h"

namespace lw {

/// Every ordered pair of instances in conflict; exactly, where all is affine. A guard counts as
/// true, and an opaque subscript as any value within its bounds.
std::vector<Dependence> findDependences(const Model& model);

/// Whether some conflict is left out only because a directive says that a loop is parallel.
bool reliesOnOpenMp(const Model& model);

/// Gives a statement's iterators the names that they have as the sink of a dependence.
Substitution asSink(const Statement& statement);

/// Whether it holds among the lanes of a vector loop. A vector statement loads for all lanes, then
/// stores; then the next statement runs.
inline bool holdsAcrossLanes(const Dependence& dependence) {
  return dependence.source < dependence.sink ||
         (dependence.source == dependence.sink && dependence.kind == Dependence::Kind::Anti);
}

/// Such as "S1 reads A[i - 1][j] after S0 writes A[i][j]".
std::string describe(const Model& model, const Dependence& dependence);

}  // namespace lw
