#pragma once

#include <set>
#include <string>

#include "ir/region.h"

namespace lw {

/// Where a loop only counts its turns, and its body ends by adding a constant to a variable that
/// its condition reads, makes that variable the counter.
void findCounters(Block& block);

/// Where each turn of a loop adds the same amount to a variable, has the loop compute that
/// variable's values from its counter. Returns those variables, which may now be unread.
std::set<std::string> closeInductions(Block& block);

}  // namespace lw
