#pragma once

#include <cmath>
#include <filesystem>
#include <string>
#include <vector>

namespace lw {

/// What `report` shows of one search. A time that is not known is infinite.
struct SearchLog {
  struct Mark {
    double elapsed = 0, seconds = 0;
  };

  std::string file, function;
  int line = 0;
  std::string source;  ///< The user's text, or else the region's own.
  std::string sizes, target, script;
  int threads = 1;
  double programSeconds = 0;  ///< That the program spent in calls of this size.
  double originalSeconds = INFINITY, untunedSeconds = INFINITY, tunedSeconds = INFINITY;
  bool originalEstimated = false;
  int remembered = 0;  ///< Trials that came from the cache.
  std::vector<Mark> trials;

  // Of one call:
  double operations = 0;  ///< Arithmetic on its data; an estimate.
  double bytes = 0;       ///< That it must move at the least.

  // Of the machine that ran the trials:
  std::string processor, compiler;
  double peakOperations = 0, peakBytes = 0;  ///< In a second; see Roofs.
};

/// One run of `tune`.
struct TuningLog {
  std::string command, date, folder;
  std::vector<SearchLog> searches;
};

/// Atomic. These throw InputError.
void writeTuningLog(const std::filesystem::path& path, const TuningLog& log);
TuningLog readTuningLog(const std::filesystem::path& path);

}  // namespace lw
