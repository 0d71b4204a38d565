#include "measure/replay_referee.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <deque>
#include <future>

#include "codegen/as_written.h"
#include "ir/serialise.h"
#include "measure/compare.h"
#include "measure/synthetic.h"
#include "support/clock.h"
#include "support/interrupt.h"

namespace lw {
namespace {

using Verdict = Trial::Verdict;

/// The work of the calls that the interpreter checks: several register tiles, a few, less than one.
constexpr std::array kSmallWork = {1.5e5, 8e3, 2e2};
/// The work of the call from which a slow original's time is estimated.
constexpr double kReducedWork = 3e7;
/// A build may run this far past the deadline, since a short budget should still yield something.
constexpr double kLeastBuildSeconds = 20;

Toolchain withoutContraction(Toolchain toolchain) {
  if (toolchain.fp == FpMode::Fast) toolchain.flags.emplace_back("-fno-fast-math");
  toolchain.flags.emplace_back("-ffp-contract=off");
  return toolchain;
}

std::string describeSizes(const Region& region, const Capture& capture) {
  std::vector<std::string> sizes;
  for (const auto& [name, value] : sizesOf(region, capture.slots))
    sizes.push_back(fmt::format("{}={}", name, value));
  return fmt::format("on made-up data ({})", fmt::join(sizes, " "));
}

}  // namespace

ReplayReferee::ReplayReferee(ReplaySetup setup, double allowanceSeconds)
    : setup_(std::move(setup)),
      workers_{setup_.workerCommand, newPath("region")},
      asWritten_(newPath("so")),
      captured_{setup_.capture} {
  const Region& region = setup_.model->region;
  const Toolchain& toolchain = setup_.toolchain;
  writeFile(workers_.descriptor, serialise({region, toolchain}));
  auto build = std::async(
      setup_.jobs > 1 ? std::launch::async : std::launch::deferred, buildLibrary,
      librarySource({printAsWritten(region, kKernelName, toolchain.fp)}, setup_.model.get()),
      toolchain.fp == FpMode::Strict ? withoutContraction(toolchain) : toolchain, asWritten_,
      secondsLeft(kLeastBuildSeconds));
  candidates_[{}] = {.library = asWritten_, .confirmation = Trial()};
  const double start = now();
  if (setup_.jobs > 1) prepare({setup_.firstScript});
  firstBuildSeconds_ = now() - start;
  const std::optional<std::string> failure = build.get();
  if (pendingInterrupt()) return;
  if (failure) throw InputError("cannot build the loop as written: " + *failure);

  timeOriginal(allowanceSeconds);
  makeSmallSamples();
  if (captured_.expected.empty() && small_.empty() && !pendingInterrupt())
    setup_.note(
        "the loop as written is too slow for this budget and has no sizes to reduce, so scripts "
        "are compared only with one another");
}

std::filesystem::path ReplayReferee::newPath(const char* extension) {
  return folder_.path() / fmt::format("{}.{}", ++files_, extension);
}

double ReplayReferee::secondsLeft(double atLeast) const {
  return std::clamp(setup_.deadline - now(), atLeast, 1e6);
}

double ReplayReferee::epsilon() const {
  return setup_.toolchain.fp == FpMode::Strict ? 0 : epsilonOf(setup_.model->region);
}

std::optional<Capture> ReplayReferee::smallerCall(double work, uint64_t seed) {
  const double exponent =
      std::min(1.0, std::log(work) / std::log(std::max(setup_.capture.work, 2.0)));
  // A survey that fails may want a stride or an offset left alone; those are mostly the largest.
  constexpr uint64_t kAll = ~uint64_t{0};
  for (const uint64_t spared : {uint64_t{0}, kAll << 3, kAll << 2, kAll << 1}) {
    for (const double scale : {1.0, 0.7}) {
      const SampleJob job{
          newPath("capture"),
          asWritten_,
          setup_.capture.path,
          {shrinkSizes(*setup_.model, setup_.capture.slots, scale * exponent, spared),
           indexSlotsOf(*setup_.model), std::max(4 * work, kSmallWork[0]), seed}};
      if (workers_.sample(job)) return readCapture(job.capture);
    }
  }
  return std::nullopt;
}

void ReplayReferee::timeOriginal(double allowanceSeconds) {
  ReplayJob job{.library = asWritten_, .timed = true, .limitSeconds = allowanceSeconds};
  const double work = setup_.capture.work;
  if (const auto reduced = work > 4 * kReducedWork ? smallerCall(kReducedWork, 0) : std::nullopt) {
    job.capture = reduced->path;
    const Trial trial = workers_.replay(job);
    if (trial.passed()) original_.seconds = trial.seconds * work / reduced->work;
    if (original_.seconds > allowanceSeconds) return;
  }

  job.capture = setup_.capture.path;
  job.record = newPath("outputs");
  const Trial trial = workers_.replay(job);
  if (trial.passed()) {
    original_ = {trial.seconds, false};
    captured_.reference = asWritten_;
    captured_.expected = job.record;
  } else if (trial.verdict == Verdict::TooSlow) {
    original_.seconds = std::max(original_.seconds, allowanceSeconds);
  } else if (trial.verdict != Verdict::Unfinished) {
    throw InputError("cannot replay the loop as written: " + trial.detail);
  }
}

void ReplayReferee::makeSmallSamples() {
  for (size_t i = 0; i < kSmallWork.size(); ++i) {
    std::optional<Capture> capture = smallerCall(kSmallWork.at(i), i);
    if (!capture) return;
    // Made-up data may lead the loop into undefined behaviour, and then proves nothing.
    const Path expected = newPath("outputs");
    if (workers_.replay({.capture = capture->path, .record = expected}).passed())
      small_.push_back(
          {.capture = std::move(*capture), .expected = expected, .strictlyExpected = expected});
  }
}

void ReplayReferee::prepare(const std::vector<Script>& scripts) {
  std::deque<std::future<void>> builds;
  for (const Script& script : scripts) {
    if (candidates_.contains(script)) continue;
    Candidate& candidate = candidates_[script];
    candidate.library = newPath("so");
    if (std::ssize(builds) >= setup_.jobs) {
      builds.front().get();
      builds.pop_front();
    }
    // Printing uses isl, and so stays on this thread.
    try {
      builds.push_back(std::async(
          std::launch::async,
          [this, &candidate](const std::string& source) {
            candidate.buildFailure = buildLibrary(source, setup_.toolchain, candidate.library,
                                                  secondsLeft(kLeastBuildSeconds));
          },
          librarySource(setup_.printKernel(script, setup_.toolchain.fp))));
    } catch (const std::runtime_error& refusal) {
      candidate.buildFailure = refusal.what();
    }
  }
  for (std::future<void>& build : builds) build.get();
}

/// Whether the reference's own outputs move by much when its inputs move in their last bit.
bool ReplayReferee::isIllConditioned(Sample& sample) {
  if (!sample.illConditioned) {
    const Trial nudged = workers_.replay({.capture = sample.capture.path,
                                          .library = sample.reference,
                                          .expected = sample.expected,
                                          .epsilon = epsilon() / 16,
                                          .nudge = true,
                                          .threads = setup_.threads,
                                          .limitSeconds = secondsLeft(10)});
    sample.illConditioned = nudged.verdict == Verdict::Inexact || nudged.verdict == Verdict::Wrong;
    if (*sample.illConditioned && &sample == &captured_)
      setup_.note(
          "the input is ill-conditioned: any change in rounding changes the results by much. "
          "Scripts are checked in strict builds instead; --fp=strict keeps the results as written");
  }
  return *sample.illConditioned;
}

/// Is Inexact only on an ill-conditioned sample.
Trial ReplayReferee::replay(const Path& library, Sample& sample, ReplayJob job) {
  job.capture = sample.capture.path;
  job.library = library;
  job.expected = sample.expected;
  job.epsilon = epsilon();
  job.threads = setup_.threads;
  Trial trial = workers_.replay(job);
  if (trial.verdict == Verdict::Inexact && !isIllConditioned(sample))
    trial.verdict = Verdict::Wrong;
  return pendingInterrupt() ? Trial{Verdict::Unfinished} : trial;
}

Trial ReplayReferee::time(const Script& script, double limitSeconds) {
  if (pendingInterrupt()) return {Verdict::Unfinished};
  Candidate& candidate = candidates_.at(script);
  if (candidate.buildFailure) return {Verdict::Unbuilt, 0, *candidate.buildFailure};

  ReplayJob job{.timed = true, .limitSeconds = std::min(limitSeconds, secondsLeft(1))};
  if (captured_.expected.empty()) {
    if (Trial check = confirm(script); !check.passed()) return check;
    job.record = newPath("outputs");
  }
  Trial trial = replay(candidate.library, captured_, job);
  if (trial.passed() && !job.record.empty()) {
    captured_.reference = candidate.library;
    captured_.expected = job.record;
  }
  if (trial.verdict == Verdict::TooSlow && job.limitSeconds < limitSeconds)
    trial.verdict = Verdict::Unfinished;
  if (trial.verdict == Verdict::Inexact) {
    candidate.inexact = true;
    trial.verdict = Verdict::Passed;
  }
  return trial;
}

std::filesystem::path ReplayReferee::buildStrictly(const Script& script) {
  KernelSource kernel;
  try {
    kernel =
        script.empty()
            ? KernelSource{printAsWritten(setup_.model->region, kKernelName, setup_.toolchain.fp)}
            : setup_.printKernel(script, FpMode::Strict);
  } catch (const std::runtime_error&) {
    return {};  // The script regroups a sum.
  }
  const Path library = newPath("so");
  const auto failure = buildLibrary(librarySource(kernel), withoutContraction(setup_.toolchain),
                                    library, secondsLeft(kLeastBuildSeconds));
  return failure ? Path() : library;
}

Trial ReplayReferee::checkStrictly(const Path& strictLibrary, Sample& sample) {
  ReplayJob job{.capture = sample.capture.path, .limitSeconds = secondsLeft(10)};
  if (!sample.strictlyExpected) {
    job.library = original_.estimated ? Path() : buildStrictly({});
    job.record = newPath("outputs");
    const bool known = !job.library.empty() && workers_.replay(job).passed();
    sample.strictlyExpected = known ? job.record : Path();
  }
  if (sample.strictlyExpected->empty()) return {};
  job.library = strictLibrary;
  job.expected = *sample.strictlyExpected;
  job.record.clear();
  job.threads = setup_.threads;
  return workers_.replay(job);
}

Trial ReplayReferee::confirm(const Script& script) {
  Candidate& candidate = candidates_.at(script);
  if (candidate.confirmation) return *candidate.confirmation;

  Trial result;
  std::vector<Sample*> doubtful;
  if (candidate.inexact) doubtful.push_back(&captured_);
  for (Sample& sample : small_) {
    Trial trial = replay(candidate.library, sample, {.limitSeconds = 2});
    if (trial.verdict == Verdict::Inexact) {
      doubtful.push_back(&sample);
    } else if (!trial.passed()) {
      trial.detail += ", " + describeSizes(setup_.model->region, sample.capture);
      return *(candidate.confirmation = trial);
    }
  }
  const Path strictLibrary = doubtful.empty() ? Path() : buildStrictly(script);
  for (Sample* sample : doubtful)
    if (result.passed() && !strictLibrary.empty()) result = checkStrictly(strictLibrary, *sample);
  return *(candidate.confirmation = pendingInterrupt() ? Trial{Verdict::Unfinished} : result);
}

}  // namespace lw
