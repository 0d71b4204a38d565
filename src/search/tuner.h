#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "measure/observation.h"
#include "search/progress.h"

namespace lw {

struct TunerSettings {
  std::function<std::filesystem::path(const Region&)> schedulesFor;
  double budgetSeconds = 60;
  std::optional<int> threads;  ///< Absent: those of the captured call.
  int jobs = 1;
  uint64_t seed = 1;
  std::vector<std::string> workerCommand;  ///< See Workers.
};

/// Searches for each region and size class in turn, and writes each result to the schedules file as
/// soon as it is known. A deferred interrupt ends it early. Returns how many entries it wrote.
/// Throws InputError, before any search, if a schedules file is damaged.
int tuneRegions(const std::vector<ObservedRegion>& regions, const TunerSettings& settings,
                Progress& progress);

}  // namespace lw
