#pragma once

#include <optional>
#include <string>

#include "driver/options.h"
#include "driver/response_files.h"

namespace lw {

struct ScheduleRequest {
  std::string input;
  std::optional<std::string> output;
  std::string fusion = "smart";  ///< Or "max" or "min".
  std::string guide;             ///< "weighted", "plain", or empty for none.
  bool asWritten = false;
};

/// `loopwright schedule INPUT -- FLAGS`. Returns and throws as those of driver/commands.h do.
int runSchedule(const Options& options, const ScheduleRequest& request, const Words& flags);

}  // namespace lw
