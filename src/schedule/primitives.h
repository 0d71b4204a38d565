#pragma once

#include "schedule/schedule.h"
#include "schedule/script.h"

namespace lw {

/// Reshapes the tree as the step says, with no thought for dependences. Throws ScriptError if the
/// step is malformed or does not fit the tree.
void applyStep(Schedule& schedule, const Step& step);

/// How a script spells an expression: its text with no spaces.
std::string wordFor(const Expr& expr);

}  // namespace lw
