#pragma once

#include "search/tuner.h"
#include "search/tuning_space.h"
#include "store/schedules_file.h"

namespace lw {

/// One entry of the schedules file to be found.
struct TuningTask {
  const Descriptor* descriptor;
  Space space;
  Capture capture;
  EntryKey key;
  std::filesystem::path schedules;
  double hotness = 0;
  double secondsPerCall = 0;  ///< In the program.

  TuningSpace tuningSpace() const;
  /// Such as "m=100 n=20".
  std::string sizes() const;
  /// Such as "gemm.c:11 in kernel m=100 n=20, 2 threads".
  std::string title() const;
};

/// The hottest first. Regions with one normal form share an entry, and so a task. Says why a size
/// class has none.
std::vector<TuningTask> tasksFor(const std::vector<ObservedRegion>& regions,
                                 const TunerSettings& settings, Progress& progress);

}  // namespace lw
