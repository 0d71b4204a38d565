#pragma once

#include <map>
#include <optional>
#include <string>

#include "analysis/sets.h"

// What a scheduler asks of isl. The quota of analysis/sets.h holds here too.

namespace lw {

/// Stands for a form's constant term.
inline const std::string kConstantTerm = "1";

/// Farkas' lemma: which affine forms are nowhere negative on a set that is not empty. In the
/// result, each name of the set stands for its coefficient in the form.
Constraints nonNegativeForms(const Constraints& set);

using IntegerPoint = std::map<std::string, int64_t>;

/// The first integer point in the lexicographic order of `unknowns`, none of which is negative.
std::optional<IntegerPoint> leastPoint(Constraints set, const Names& unknowns);

}  // namespace lw
