#pragma once

#include <string>

#include "schedule/schedule.h"
#include "support/target.h"

namespace lw {

/// The macros and types that kernels and surveys use. It follows the runtime, once in a file.
std::string kernelPrelude();

/// C that defines `static int NAME(lw_value *arg, int threads)`, and helpers whose names start with
/// NAME. The function may be called only once the survey has passed and the ranges are disjoint. It
/// returns 1, or 0 with nothing changed if memory ran out. Throws Refusal past a quota.
/// With `thresholds`, a parallel loop that is entered many times forks only if it is long enough.
std::string printKernel(const Schedule& schedule, const Target& target, const std::string& name,
                        bool thresholds = true);

}  // namespace lw
