#pragma once

#include "analysis/translator.h"

// Ruling out a region's error paths before its loops run.

namespace lw {

/// Adds the assumptions or checks under which `condition` holds whenever `place` is reached.
void requireAt(const NestPlace& place, const Expr& condition, Translator& translator, Model& model);

/// Puts the checks in an order in which each is safe to run. Their arrays must have dimensions.
void orderChecks(Model& model);

}  // namespace lw
