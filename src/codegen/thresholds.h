#pragma once

#include "schedule/schedule.h"
#include "support/toolchain.h"

namespace lw {

/// The least work for which a schedule's set-up pays, and the least for each of its threads.
struct Thresholds {
  double work = 0;
  double workPerThread = 0;
  /// A process that has no threads yet does this much alone, as starting them takes a millisecond.
  double workBeforeThreads = 0;
};
Thresholds thresholdsOf(const Schedule& schedule);

/// The bytes that a call must touch for the schedule to beat the loops as written; mostly 0.
int64_t leastFootprint(const Schedule& schedule, const std::shared_ptr<const Model>& written,
                       const Toolchain& toolchain);

}  // namespace lw
