#pragma once

#include <vector>

#include "recover/outline.h"

// A target with tile loops is reached in three stages: affine steps, tiling, and affine steps
// again.

namespace lw {

/// What is tiled: the target's own loops, those in the order of the iterators, or the source's.
enum class TiledRows { Target, Sorted, Source };

struct TilingStage {
  AlphaBeta before, after;
  Script steps;
};

/// Makes the tile loops of `target` that `source` lacks; there are no steps if it lacks none. The
/// loops are tiled where they stand in the target's tree, or else in the source's.
TilingStage planTiling(const AlphaBeta& source, const Schedule& target, Quotients& quotients,
                       TiledRows rows, bool inTargetTree);

/// Steps that remove tile loops from `source`: all of them, or those that `target` has no use for.
Script linearizations(const Schedule& source, const AlphaBeta& target, Quotients& quotients,
                      bool all);

}  // namespace lw
