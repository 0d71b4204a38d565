#pragma once

#include <string>
#include <vector>

#include "ir/expr.h"

// Questions about sets of integer points, answered by isl. Each has a quota of isl operations,
// which unlike a timer is deterministic, and throws Refusal past it.

namespace lw {

using Names = std::vector<std::string>;

bool isEmpty(const Constraints& set);
bool implies(const Constraints& set, const Affine& constraint);

/// Drops the constraints that follow from `context` and the others.
Constraints simplify(Constraints set, const Constraints& context);

/// The shadow of `set` on its other names. It may hold extra points; see projectsExactly().
Constraints projectOut(const Constraints& set, const Names& names);
bool projectsExactly(const Constraints& set, const Names& names);

/// The points of `domain` range over `iterators`; its other names are parameters, which the
/// results are over. The extremes are exact, and meaningless where the domain is empty.
Expr isOccupied(const Constraints& domain, const Names& iterators);
Expr maximum(const Affine& value, const Constraints& domain, const Names& iterators);
Expr minimum(const Affine& value, const Constraints& domain, const Names& iterators);

}  // namespace lw
