#include "driver/observed_run.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "support/clock.h"
#include "support/error.h"

namespace lw {
namespace {

namespace fs = std::filesystem;

/// A program that is launched on other hosts shares the current folder with us, and seldom $TMPDIR.
fs::path parentOfRecords(const std::vector<std::string>& command) {
  constexpr std::array kLaunchers = {"mpirun", "mpiexec", "srun", "aprun", "jsrun", "ibrun"};
  const bool isLaunched = std::ranges::any_of(command, [&](const fs::path& word) {
    return std::ranges::count(kLaunchers, word.stem()) > 0;
  });
  return isLaunched && access(".", W_OK) == 0 ? "." : "";
}

/// A call that was cut short left no time. It took up whatever the others did not.
void creditUnfinishedCalls(std::vector<ObservedRegion>& regions, double seconds) {
  for (const ObservedRegion& region : regions) seconds -= region.total().seconds;
  for (ObservedRegion& region : regions)
    for (ObservedClass& seen : region.classes)
      if (seen.tally.seconds == 0) seen.tally.seconds = std::max(seconds, 0.0);
}

}  // namespace

ObservedRun::ObservedRun(const Options& options, const Command& command, bool captureInputs)
    : folder_(parentOfRecords(command.words)) {
  if (command.words.empty()) throw UsageError("expected a command to run after --");
  program_ = command.words[0];
  Command watched = observed(command, folder_.path(), captureInputs);
  if (options.threads) watched.environment["OMP_NUM_THREADS"] = std::to_string(*options.threads);
  watched.stopAfterSeconds = options.stopAfterSeconds;

  const double start = now();
  outcome_ = run(watched);
  seconds_ = now() - start;

  regions_ = readObservations(folder_.path());
  if (outcome_.stopped) {
    outcome_ = {.stopped = true};
    creditUnfinishedCalls(regions_, seconds_);
  }
  reachedAny_ = !regions_.empty();
  std::erase_if(regions_, [&](const ObservedRegion& seen) {
    const Region& region = seen.descriptor.region;
    return !isSelected(options, region.file, region.line, region.function);
  });
}

std::string ObservedRun::whyNoRegions() const {
  if (reachedAny_) return "--only and --skip leave none of the regions that the program reached";
  if (outcome_.stopped)
    return fmt::format(
        "{} reached no marked region before it was stopped; try a longer --stop-after", program_);
  return fmt::format(
      "{} reached no marked region. Was it built through loopwright? `loopwright explain FILE` "
      "shows which loops were left as written",
      program_);
}

}  // namespace lw
