#pragma once

#include "plan/polyhedral/scheduler.h"

namespace lw {

/// scheduleAffinely() for a start in which loops may count down, as those of OpenScop do. Their
/// iterators get coefficients that are not positive. Past the quota it returns nothing.
std::optional<AffineSchedule> scheduleWithBackwardLoops(Schedule start,
                                                        const SchedulerOptions& options);

}  // namespace lw
