#pragma once

#include "schedule/schedule.h"
#include "schedule/script.h"

// Recovery writes steps with lists of statements and with depths. These reword them for people.

namespace lw {

/// Folds an interchange into the `tile` steps before it, if each can put its own loop in place.
Script withTilesPlaced(Script script);

/// Applies the steps to `schedule`. Returns them with loops called by their names, and with one
/// statement in the place of a list that is all that the loop holds.
Script applyAndName(Schedule& schedule, Script script);

}  // namespace lw
