#include "driver/observed_run.h"

#include <fmt/core.h>

#include "support/clock.h"
#include "support/error.h"

namespace lw {

ObservedRun::ObservedRun(const Options& options, const Command& command, bool captureInputs) {
  if (command.words.empty()) throw UsageError("expected a command to run after --");
  program_ = command.words[0];
  Command watched = observed(command, folder_.path(), captureInputs);
  if (options.threads) watched.environment["OMP_NUM_THREADS"] = std::to_string(*options.threads);

  const double start = now();
  outcome_ = run(watched);
  seconds_ = now() - start;

  regions_ = readObservations(folder_.path());
  reachedAny_ = !regions_.empty();
  std::erase_if(regions_, [&](const ObservedRegion& seen) {
    const Region& region = seen.descriptor.region;
    return !isSelected(options, region.file, region.line, region.function);
  });
}

std::string ObservedRun::whyNoRegions() const {
  if (reachedAny_) return "--only and --skip leave none of the regions that the program reached";
  return fmt::format(
      "{} reached no marked region. Was it built through loopwright? `loopwright explain FILE` "
      "shows which loops were left as written",
      program_);
}

}  // namespace lw
