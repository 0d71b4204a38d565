#include <fmt/core.h>

#include "driver/commands.h"
#include "driver/tuning_history.h"
#include "report/page.h"
#include "support/files.h"

namespace lw {

int runReport(const Options& options, const std::string& output) {
  const TuningLog log = lastTuning();
  if (output == "-") {
    fmt::print("{}", printPage(log));
    return 0;
  }
  writeFile(output, printPage(log));
  if (!options.quiet)
    fmt::print(stderr, "loopwright: wrote {}, about the tuning of {} at {}\n", output, log.command,
               log.date);
  return 0;
}

}  // namespace lw
