#pragma once

#include "analysis/model.h"

namespace lw {

/// Removes the temporaries that are only a way of spelling: those never read, those that name a
/// cheap expression, and accumulators that end up in an array. Also drops statements that never run
/// or change nothing. Comes before reductions and dependences are found.
void removeTemporaries(Model& model);

/// Whether the statement's loops from `depth` inwards do so much that a pass over memory for each
/// of their runs costs little beside them.
bool isWorthALoopOfItsOwn(const Statement& statement, size_t depth);

}  // namespace lw
