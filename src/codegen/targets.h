#pragma once

#include <string>
#include <vector>

#include "schedule/schedule.h"
#include "support/toolchain.h"

// Code for instructions that the compiler's flags do not turn on, for a binary that chooses among
// several targets when it runs.

namespace lw {

/// The order in which a run tries them. Throws UsageError for one that cannot be chosen at run
/// time.
std::vector<std::string> widestFirst(std::vector<std::string> targets);

/// A C expression that is true if this run may use the target's instructions.
std::string testForTarget(const Target& target);

/// As printKernel(), with the target's instructions turned on if the toolchain asks for that.
std::string printKernelFor(const Schedule& schedule, const Toolchain& toolchain,
                           const std::string& name, bool thresholds = true);

}  // namespace lw
