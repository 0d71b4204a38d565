#pragma once

#include <optional>

#include "analysis/integer_reader.h"
#include "analysis/subscripts.h"

namespace lw {

/// Bounds on an integer that is not affine, where its form alone gives them: a choice among affine
/// values, a quotient, a remainder or a masked value. They are over the iterators and parameters.
std::optional<Span> evidentRange(Model& model, const Scope& scope, const Expr& expr);

}  // namespace lw
