#pragma once

#include <vector>

#include "analysis/model.h"

namespace lw {

/// An access, and the instances that may make it.
struct Touch {
  Expr access;
  Constraints domain;
};

/// All the accesses of a statement. Affine tests in its guard, `?:`, `&&` and `||` narrow their
/// domains, so that `i > 0 ? a[i - 1] : 0` does not seem to read before the array.
std::vector<Touch> reachesOf(const Model& model, const Statement& statement);

}  // namespace lw
