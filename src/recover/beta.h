#pragma once

#include <vector>

#include "recover/outline.h"
#include "recover/recover.h"

namespace lw {

/// Splits, reorders and fuses. Between the two parts the loops are furthest apart, which is where
/// a change to one statement's rows reads best.
struct BetaScript {
  Script parting, joining;
};

/// β-recovery. `depths` has the number of loops around each statement, which is the same in both.
BetaScript recoverBeta(const Model& model, const Outline& source, const Outline& target,
                       const std::vector<size_t>& depths, const RecoveryOptions& options);

}  // namespace lw
