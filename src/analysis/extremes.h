#pragma once

#include <optional>

#include "analysis/model.h"

// Minima and maxima, in the many ways that people write them.

namespace lw {

/// An infinity, for floats.
Expr largestOf(Type type);
Expr smallestOf(Type type);

/// The Min or Max that equals a Select whatever its operands are, if there is one.
std::optional<Expr> asMinOrMax(const Expr& select);

/// Whether an OpenMP directive around the statement names its target in a reduction clause.
bool isAssertedReduction(const Model& model, const Statement& statement);

/// Makes a reduction of a statement that keeps the least or greatest of its terms, if their order
/// cannot show in the result. Returns whether it did.
bool findExtreme(const Model& model, Statement& statement);

}  // namespace lw
