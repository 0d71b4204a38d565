#pragma once

#include <string>

#include "schedule/schedule.h"

namespace lw {

/// The loops with their bounds, for people. Statements are written in the loops' counters, after
/// the conditions that the bounds leave open. Throws as settled() does.
std::string outlineOf(const Schedule& schedule);

}  // namespace lw
