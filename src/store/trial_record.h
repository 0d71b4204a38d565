#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "schedule/script.h"

namespace lw {

/// A script that was timed on one call.
struct TrialRecord {
  Script script;
  /// Values of knobs: those that lead to the script, and all that it has.
  std::map<std::string, int64_t> decisions, settings;
  double estimatedSeconds = 1;  ///< By the analytic model.
  /// Its time over that of the untuned script, which holds from one day to the next as a time does
  /// not. Infinite if it was stopped for being slow.
  double ratio = 1;
  bool isConverted = false;  ///< See Trial.
};

}  // namespace lw
