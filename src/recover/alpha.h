#pragma once

#include <vector>

#include "recover/outline.h"
#include "recover/recover.h"

namespace lw {

/// α-recovery: steps that turn one set of rows into another, whatever the loop tree. Both are by
/// statement, and give a statement as many rows.
Script recoverAlpha(const Model& model, const Quotients& quotients,
                    const std::vector<std::vector<Affine>>& source,
                    const std::vector<std::vector<Affine>>& target,
                    std::optional<AlphaPriority> priority);

}  // namespace lw
