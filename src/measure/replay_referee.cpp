#include "measure/replay_referee.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <future>

#include "codegen/as_written.h"
#include "codegen/comparison.h"
#include "ir/serialise.h"
#include "measure/compare.h"
#include "measure/machine.h"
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
/// The first builds may take this long whatever the deadline, so that a short budget yields
/// something.
constexpr double kLeastBuildSeconds = 20;
/// A few points of a space take a compiler a minute and a gigabyte. A guess may cost this much, or
/// this many times what the untuned script does.
constexpr size_t kMostCodeBytes = 48 << 10, kMostOverFirst = 5;
constexpr double kMostCompileSeconds = 2;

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
      builder_(setup_.libraries.empty() ? folder_.path() : setup_.libraries, setup_.jobs),
      leastDeadline_(now() + kLeastBuildSeconds),
      workers_{setup_.workerCommand, newPath("region")},
      captured_{setup_.capture} {
  const Toolchain& toolchain = setup_.toolchain;
  writeFile(workers_.descriptor, serialise({setup_.model->region, toolchain}));
  const LibraryBuilder::Build build =
      builder_.start(librarySource(kernelAsWritten(), setup_.model.get()),
                     toolchain.fp == FpMode::Strict ? withoutContraction(toolchain) : toolchain,
                     now() + secondsLeft(kLeastBuildSeconds));
  candidates_[{}] = {.build = build, .confirmation = Trial()};
  startBuilding(setup_.firstScript, false);
  asWritten_ = build.get().library;
  if (pendingInterrupt()) return;
  if (const std::optional<std::string>& failure = build.get().failure)
    throw InputError("cannot build the loop as written: " + *failure);
  baseline_.machine = describeMachine(toolchain);

  makeSmallSamples();
  if (setup_.fraction < 1) shortenCall();
  timeOriginal(allowanceSeconds);
  baseline_.roofs = measureRoofs(std::min(setup_.threads, usableProcessors()),
                                 toolchain.target.vectorBytes, bytesReached(setup_.capture));
  if (captured_.expected.empty() && small_.empty() && !pendingInterrupt())
    setup_.note(
        "the loop as written is too slow for this budget and has no sizes to reduce, so scripts "
        "are compared only with one another");
}

Baseline ReplayReferee::baseline() const {
  Baseline result = baseline_;
  result.original = {scale_ * original_.seconds, original_.estimated || scale_ > 1};
  return result;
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

KernelSource ReplayReferee::kernelAsWritten() const {
  return {printAsWritten(setup_.model->region, kKernelName, setup_.toolchain.fp, true)};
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

void ReplayReferee::shortenCall() {
  const Path path = newPath("capture");
  if (!workers_.shorten({path, asWritten_, setup_.capture.path, setup_.fraction})) return;
  const Capture whole = std::exchange(setup_.capture, readCapture(path));
  captured_.capture = setup_.capture;
  scale_ = whole.work / setup_.capture.work;
  const Sizes before = sizesOf(setup_.model->region, whole.slots);
  for (const auto& [name, value] : sizesOf(setup_.model->region, setup_.capture.slots))
    if (value != before.at(name)) baseline_.shortening = fmt::format("{}={}", name, value);
}

void ReplayReferee::timeOriginal(double allowanceSeconds) {
  ReplayJob job{.library = asWritten_,
                .threads = setup_.threads,
                .timed = true,
                .limitSeconds = allowanceSeconds};
  const double work = setup_.capture.work;
  const auto reduced = work > 4 * kReducedWork ? smallerCall(kReducedWork, 0) : std::nullopt;
  builder_.finish();
  if (reduced) {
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

std::optional<ReplayReferee::Sample> ReplayReferee::smallSample(size_t number) {
  std::optional<Capture> capture = smallerCall(kSmallWork.at(number), number);
  // Made-up data may lead the loop into undefined behaviour, and then proves nothing.
  const Path expected = newPath("outputs");
  if (!capture || !workers_.replay({.capture = capture->path, .record = expected}).passed())
    return std::nullopt;
  return Sample{.capture = std::move(*capture), .expected = expected, .strictlyExpected = expected};
}

void ReplayReferee::makeSmallSamples() {
  for (size_t number = 0; number < kSmallWork.size(); ++number)
    if (std::optional<Sample> sample = smallSample(number)) small_.push_back(std::move(*sample));
}

// Printing uses isl, and so stays on this thread.
void ReplayReferee::startBuilding(const Script& script, bool isGuess) {
  if (candidates_.contains(script)) return;
  Candidate& candidate = candidates_[script];
  try {
    const KernelSource kernel = setup_.printKernel(script, setup_.toolchain.fp);
    candidate.team = kernel.team;
    candidate.codeBytes = kernel.code.size();
    const Candidate& first = candidates_.at(setup_.firstScript);
    if (isGuess &&
        candidate.codeBytes > std::max(kMostCodeBytes, kMostOverFirst * first.codeBytes)) {
      candidate.build = LibraryBuilder::failed("its code is too long", Verdict::TooSlow);
      return;
    }
    const double limit =
        isGuess ? std::max(kMostCompileSeconds, kMostOverFirst * first.build.get().seconds) : 0;
    candidate.build =
        builder_.start(librarySource(kernel), setup_.toolchain,
                       std::max(now() + secondsLeft(0), leastDeadline_), static_cast<int>(limit));
  } catch (const std::runtime_error& refusal) {
    candidate.build = LibraryBuilder::failed(refusal.what(), Verdict::Unbuilt);
  }
}

void ReplayReferee::expect(const Script& script) { startBuilding(script, true); }

void ReplayReferee::prepare(const std::vector<Script>& scripts) {
  for (const Script& script : scripts) startBuilding(script, false);
  builder_.finish();
  leastDeadline_ = 0;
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
Trial ReplayReferee::replay(const Candidate& candidate, Sample& sample, ReplayJob job) {
  job.capture = sample.capture.path;
  job.library = candidate.build.get().library;
  job.team = candidate.team;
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
  const LibraryBuilder::Built& built = candidate.build.get();
  if (built.failure) return {built.verdict, 0, *built.failure};

  limitSeconds /= scale_;
  ReplayJob job{.timed = true, .limitSeconds = std::min(limitSeconds, secondsLeft(1))};
  // A build in which every call stays as written runs no guard.
  if (!script.empty()) job.guard = asWritten_;
  if (captured_.expected.empty()) {
    if (Trial check = confirm(script); !check.passed()) return check;
    job.record = newPath("outputs");
  }
  Trial trial = replay(candidate, captured_, job);
  if (trial.passed() && !job.record.empty()) {
    captured_.reference = built.library;
    captured_.expected = job.record;
  }
  if (trial.verdict == Verdict::TooSlow && job.limitSeconds < limitSeconds)
    trial.verdict = Verdict::Unfinished;
  if (trial.verdict == Verdict::Inexact) {
    candidate.inexact = true;
    trial.verdict = Verdict::Passed;
  }
  trial.seconds *= scale_;
  return trial;
}

std::filesystem::path ReplayReferee::buildStrictly(const Script& script) {
  KernelSource kernel;
  try {
    kernel = script.empty() ? kernelAsWritten() : setup_.printKernel(script, FpMode::Strict);
  } catch (const std::runtime_error&) {
    return {};  // The script regroups a sum.
  }
  const LibraryBuilder::Build build =
      builder_.start(librarySource(kernel), withoutContraction(setup_.toolchain),
                     now() + secondsLeft(kLeastBuildSeconds));
  return build.get().failure ? Path() : build.get().library;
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
  if (const LibraryBuilder::Built& built = candidate.build.get(); built.failure)
    return {built.verdict, 0, *built.failure};

  Trial result;
  std::vector<Sample*> doubtful;
  if (candidate.inexact) doubtful.push_back(&captured_);
  for (Sample& sample : small_) {
    Trial trial = replay(candidate, sample, {.limitSeconds = 2});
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
