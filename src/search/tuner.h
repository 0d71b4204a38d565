#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "measure/observation.h"
#include "search/progress.h"
#include "search/runner.h"
#include "store/trial_cache.h"
#include "store/tuning_log.h"

namespace lw {

struct TunerSettings {
  std::function<std::filesystem::path(const Region&)> schedulesFor;
  double budgetSeconds = 60;
  std::optional<int> threads;  ///< Absent: those of the captured call.
  uint64_t seed = 1;
  TrialCache* cache = nullptr;
  bool isFresh = false;  ///< Whether the cache is only written.
  /// Hears of each search once its entry is written. The log lacks the source.
  std::function<void(const Region&, SearchLog)> onResult = [](const Region&, const SearchLog&) {};
};

/// Searches for each region and size class in turn, and writes each result to the schedules file as
/// soon as it is known. A deferred interrupt ends it early.
/// Throws InputError if a schedules file is damaged, before any search, or cannot be written.
void tuneRegions(const std::vector<ObservedRegion>& regions, const TunerSettings& settings,
                 Runner& runner, Progress& progress);

}  // namespace lw
