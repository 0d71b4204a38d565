#pragma once

#include "schedule/schedule.h"
#include "schedule/script.h"

namespace lw {

/// Applies the steps and checks the result; only the end must be legal. Throws ScriptError, naming
/// the step and, where there is one, the dependence that it breaks.
Schedule applyScript(const Schedule& start, const Script& script);

}  // namespace lw
