#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include "ir/region.h"
#include "store/tuning_log.h"

// The user's cache holds a log of the last tuning in each folder, for `report`.

namespace lw {

/// Writes the log of a tuning as it goes. It replaces the folder's last one at its first search.
class LogKeeper {
 public:
  /// No result depends on the log, so a failure to write it is only a warning.
  LogKeeper(std::string command, std::function<void(const std::string&)> warn);

  void add(const Region& region, const std::filesystem::path& source, SearchLog search);

 private:
  TuningLog log_;
  std::function<void(const std::string&)> warn_;
};

/// The newest of a tuning in the current folder, or above or below it. Throws InputError.
TuningLog lastTuning();

}  // namespace lw
