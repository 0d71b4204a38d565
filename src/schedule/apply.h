#pragma once

#include "schedule/schedule.h"
#include "schedule/script.h"

namespace lw {

/// Applies the steps, checks the result and settles it; only the end must be legal. Throws
/// ScriptError, naming the step and, where there is one, the dependence that it breaks.
Schedule applyScript(const Schedule& start, const Script& script);

/// Only applies them, and throws only if one does not fit the tree. Both functions pass over a
/// step with no primitive, which keeps the numbers of the others.
Schedule applySteps(Schedule schedule, const Script& script);

/// The same loops, which any script may put in any order.
Schedule withoutDependences(Schedule schedule);

}  // namespace lw
