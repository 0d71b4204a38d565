#pragma once

#include <string>
#include <vector>

#include "schedule/schedule.h"

// Where a loop whose length depends on data may stand in a schedule.

namespace lw {

/// The limit that the last loop of `path` obeys, if it is the outermost one along its iterator.
const Limit* limitStartingAt(const Model& model, const Path& path);

std::vector<std::string> faultsOfLimits(const Schedule& schedule);

}  // namespace lw
