#pragma once

#include <string>

#include "analysis/sets.h"
#include "schedule/schedule.h"
#include "schedule/script.h"

// A script in the words of other tools; see docs/recovery.md. It must fit `source`. Each function
// throws ScriptError, naming every step that the tool cannot express.

namespace lw {

/// `parameters` are in the order of the scop, which Clay must be given in 2d+1 form.
std::string clayScript(const Schedule& source, const Script& script, const Names& parameters);

// These tools start each statement in a nest of its own. `source` needs its dependences, which tell
// whether that computes the same.

/// A module of the transform dialect, for a `linalg.generic` for each statement.
std::string mlirTransform(const Schedule& source, const Script& script);
/// A Python function.
std::string halideSchedule(const Schedule& source, const Script& script);
/// A Python function, for TensorIR.
std::string tvmSchedule(const Schedule& source, const Script& script);

}  // namespace lw
