#include "search/runner.h"

#include <algorithm>

#include "measure/machine.h"
#include "measure/replay_referee.h"
#include "search/tuning_space.h"
#include "support/clock.h"

namespace lw {

// More compilers would take much memory, and the model learns only between batches.
constexpr int kMostJobs = 8;

LocalRunner::LocalRunner(std::vector<std::string> workerCommand, std::optional<int> jobs)
    : workerCommand_(std::move(workerCommand)),
      jobs_(jobs.value_or(std::min(usableProcessors(), kMostJobs))) {}

std::unique_ptr<CallReferee> LocalRunner::open(const Assignment& assignment) {
  // The loop as written may take this much of a search's time, or this long.
  constexpr double kShareOfOriginal = 0.15, kLeastAllowanceSeconds = 0.5;
  const double deadline = now() + assignment.seconds;
  const Toolchain& toolchain = assignment.descriptor.toolchain;
  const NormalForm form =
      assignment.form ? *assignment.form : normalise(assignment.descriptor.region, toolchain.fp);
  return std::make_unique<ReplayReferee>(
      ReplaySetup{.model = form.schedule.model,
                  .toolchain = toolchain,
                  .capture = readCapture(assignment.capture),
                  .printKernel = std::bind_front(kernelOf, form, toolchain),
                  .firstScript = assignment.untuned,
                  .workerCommand = workerCommand_,
                  .threads = assignment.threads,
                  .jobs = jobs_,
                  .deadline = deadline,
                  .fraction = assignment.fraction,
                  .note = assignment.note},
      std::max(kShareOfOriginal * assignment.seconds, kLeastAllowanceSeconds));
}

int LocalRunner::batchSize() const { return std::max(jobs_, 4); }

}  // namespace lw
