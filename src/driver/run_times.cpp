#include "driver/run_times.h"

#include <fmt/core.h>

#include <algorithm>

#include "search/progress.h"

namespace lw {
namespace {

std::string comparison(const char* what, double before, double after) {
  return fmt::format("{}: before {}, after {} ({:.2f}x)", what, formatSeconds(before),
                     formatSeconds(after), before / after);
}

double secondsInRegions(const RunTimes& run) {
  double seconds = 0;
  for (const auto& [place, tally] : run.regions) seconds += tally.seconds;
  return seconds;
}

/// The time of as many calls as both runs made.
double secondsInCommonCalls(const RunTimes& run, const RunTimes& other) {
  double seconds = 0;
  for (const auto& [place, tally] : run.regions)
    if (other.regions.contains(place) && tally.calls() > 0)
      seconds +=
          tally.seconds * std::min(tally.calls(), other.regions.at(place).calls()) / tally.calls();
  return seconds;
}

}  // namespace

RunTimes timesOf(const ObservedRun& run) {
  RunTimes times{run.seconds(), run.outcome().stopped};
  for (const ObservedRegion& observed : run.regions()) {
    const Region& region = observed.descriptor.region;
    for (const ObservedClass& seen : observed.classes)
      times.regions[{region.file, region.line, seen.sizeClass}] += seen.tally;
  }
  return times;
}

std::vector<std::string> compareRuns(const RunTimes& before, const RunTimes& after) {
  if (before.wasStopped || after.wasStopped) {
    const double seconds = secondsInCommonCalls(after, before);
    if (seconds == 0)
      return {"marked regions: no call ended in both runs before they were stopped"};
    return {comparison("marked regions, over the calls that both runs made",
                       secondsInCommonCalls(before, after), seconds)};
  }
  std::vector<std::string> lines;
  if (secondsInRegions(after) > 0)
    lines.push_back(
        comparison("marked regions", secondsInRegions(before), secondsInRegions(after)));
  lines.push_back(comparison("whole program", before.program, after.program));
  return lines;
}

}  // namespace lw
