#pragma once

#include "schedule/schedule.h"

// Skewing, shifting and their kin leave loops that count sums of a statement's iterators. The
// legality check, the cost model and the code generator see none of that: the model changes
// variables until each loop runs along one iterator again.

namespace lw {

/// Whether the statements are numbered in the order of the tree, each row is one iterator, and
/// each iterator has one loop that does not count tiles.
bool isSettled(const Schedule& schedule);

/// The same instances in the same order, over a model in the loops' own counters. Statements and
/// loops keep their names. A statement gets more inner loops if its counters do not give its
/// iterators by sums alone. Throws ScriptError if there is no such model.
Schedule settled(Schedule schedule);

/// A loop whose rows are quotients gets an iterator, even if it could be a plain tile loop.
Schedule settledAsItStands(Schedule schedule);

}  // namespace lw
