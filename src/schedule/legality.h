#pragma once

#include <string>
#include <vector>

#include "schedule/schedule.h"

namespace lw {

/// Every reason why the schedule would change a result or could not be turned into code; see
/// docs/scripts.md for the rules. Code generation relies on there being none.
std::vector<std::string> faultsOf(const Schedule& schedule);

}  // namespace lw
