#pragma once

#include "analysis/model.h"

namespace lw {

/// Removes the temporaries that are only a way of spelling: those never read, those that name a
/// cheap expression, and accumulators that end up in an array. Also drops statements that never run
/// or change nothing. Comes before reductions and dependences are found.
void removeTemporaries(Model& model);

}  // namespace lw
