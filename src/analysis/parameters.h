#pragma once

#include "analysis/model.h"
#include "analysis/polynomial.h"

// Adding to the parameters and assumptions of a model that is being built.

namespace lw {

/// Parameters stay below this size and their coefficients below kLargestCoefficient, so that
/// generated bounds cannot overflow.
constexpr int64_t kLargestParameter = int64_t{1} << 40;
constexpr int64_t kLargestCoefficient = int64_t{1} << 20;

void assume(Model& model, const Expr& condition);

/// Assumes that `set` has no point.
void assumeNever(Model& model, const Constraints& set, const Names& iterators);
/// Assumes that of `value`, which is linear in the iterators, all over `domain`.
void assumeNegative(Model& model, const Polynomial& value, const Constraints& domain,
                    const Names& iterators);

/// Makes one of the region's unwritten integers a parameter.
Affine useParameter(Model& model, const Scalar& scalar);
/// A parameter with the given value, which is over earlier ones and cannot trap.
Affine deriveParameter(Model& model, const Expr& value);

/// Products of parameters become derived parameters. None may hold an iterator.
Affine linearise(Model& model, const Polynomial& value);

/// Assumes that `type` can hold `value`, which is linear in the iterators, all over `domain`.
void assumeFits(Model& model, const Polynomial& value, Type type, const Constraints& domain,
                const Names& iterators);

/// Whether that holds for all values of the parameters.
bool alwaysFits(Model& model, const Polynomial& value, Type type, const Constraints& domain);

/// The last point of a domain, as derived parameters.
Substitution lastIteration(Model& model, Constraints domain, const Names& iterators);

}  // namespace lw
