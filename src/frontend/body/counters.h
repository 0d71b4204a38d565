#pragma once

#include <set>
#include <string>

#include "ir/region.h"

namespace lw {

/// Gives a counter to each loop that only counts its turns, if its condition reads a variable that
/// it steps by a constant. Has loops compute the other variables that they step from their
/// counters. Returns the variables that may be unread now.
std::set<std::string> findCounters(Region& region);

}  // namespace lw
