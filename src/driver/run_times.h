#pragma once

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "driver/observed_run.h"

namespace lw {

/// How long a run of the user's program took.
struct RunTimes {
  double program = 0;
  bool wasStopped = false;
  std::map<std::tuple<std::string, int, int>, Tally> regions;  ///< By file, line and size class.
};

RunTimes timesOf(const ObservedRun& run);

/// Lines for the user. A run that was stopped may have made more calls than the other, so then
/// equal numbers of calls are compared, and the whole program is not.
std::vector<std::string> compareRuns(const RunTimes& before, const RunTimes& after);

}  // namespace lw
