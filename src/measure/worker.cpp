#include "measure/worker.h"

#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/time.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <optional>
#include <sstream>

#include "ir/interpreter.h"
#include "ir/serialise.h"
#include "measure/image.h"
#include "measure/library.h"
#include "measure/machine.h"
#include "measure/shorten.h"
#include "support/clock.h"
#include "support/error.h"
#include "support/files.h"
#include "support/interrupt.h"
#include "support/process.h"

namespace lw {
namespace {

using Verdict = Trial::Verdict;
using Words = std::vector<std::string>;

/// For all that a worker does besides its calls. Each call has a timer of its own.
constexpr double kOverheadSeconds = 120;
/// A call that is faster than it should be can still lose the processor for this long.
constexpr double kGraceSeconds = 0.1;
/// Starts a worker's answer, in case a library prints something first.
constexpr std::string_view kAnswer = "loopwright-trial ";

Words toWords(const ReplayJob& job) {
  return {job.capture,
          job.library,
          job.expected,
          job.record,
          fmt::to_string(job.epsilon),
          fmt::to_string(job.nudge),
          fmt::to_string(job.threads),
          fmt::to_string(job.timed),
          fmt::to_string(job.limitSeconds),
          fmt::to_string(job.team),
          job.guard};
}

ReplayJob toReplayJob(const Words& words) {
  return {words.at(0),
          words.at(1),
          words.at(2),
          words.at(3),
          std::stod(words.at(4)),
          words.at(5) == "true",
          std::stoi(words.at(6)),
          words.at(7) == "true",
          std::stod(words.at(8)),
          std::stoi(words.at(9)),
          words.at(10)};
}

/// Ends in a pair for each slot: its value, and whether it is kept.
Words toWords(const SampleJob& job) {
  const auto& [slots, kept, maxWork, seed] = job.request;
  Words words = {job.capture, job.library, job.original, fmt::to_string(maxWork),
                 fmt::to_string(seed)};
  for (size_t slot = 0; slot < slots.size(); ++slot)
    words.insert(words.end(), {fmt::to_string(slots[slot].i), fmt::to_string(kept.contains(slot))});
  return words;
}

SampleJob toSampleJob(const Words& words) {
  SampleRequest request{.maxWork = std::stod(words.at(3)), .seed = std::stoul(words.at(4))};
  for (size_t i = 5; i < words.size(); i += 2) {
    if (words.at(i + 1) == "true") request.kept.insert(request.slots.size());
    request.slots.push_back({.i = std::stol(words[i])});
  }
  return {words.at(0), words.at(1), words.at(2), request};
}

Outcome start(const Workers& workers, const char* kind, const Words& job, double timeoutSeconds) {
  Words words = workers.command;
  words.insert(words.end(), {kind, workers.descriptor});
  words.insert(words.end(), job.begin(), job.end());
  return run({.words = words, .capture = true, .timeoutSeconds = timeoutSeconds});
}

/// Ends this process with SIGALRM after that long; 0 calls it off.
void setAlarm(double seconds) {
  const itimerval timer = {.it_value = {static_cast<time_t>(seconds),
                                        static_cast<suseconds_t>(std::fmod(seconds, 1) * 1e6)}};
  setitimer(ITIMER_REAL, &timer, nullptr);
}

/// The first call starts the threads and finds the caches cold, so only a long one stands alone.
bool wantsAnotherCall(int calls, double elapsed, double fastest, double limit) {
  if (calls >= 2 && elapsed > 0.01 && fastest > limit / 2) return false;
  return elapsed < 0.04 || (calls < 3 && elapsed < 0.3);
}

/// A captured call that is ready to run in this process.
class LoadedCall {
 public:
  LoadedCall(const Region& region, const ReplayJob& job)
      : region_(region),
        job_(job),
        capture_(readCapture(job.capture)),
        image_(region, capture_, job.nudge) {
    if (!job.guard.empty()) guard_.emplace(job.guard);
    if (!job.library.empty()) library_.emplace(job.library);
  }

  /// A short spell in which other processes took the processors is run again.
  Trial time() {
    constexpr int kMostSpells = 3;
    constexpr double kMostWaiting = 0.15, kLongSpellSeconds = 0.2;
    Trial trial{.seconds = INFINITY};
    for (int spell = 0; spell < kMostSpells; ++spell) {
      const double start = now(), waited = secondsKeptWaiting();
      int calls = 0;
      do trial.seconds = std::min(trial.seconds, call());
      while (job_.timed &&
             wantsAnotherCall(++calls, now() - start, trial.seconds, job_.limitSeconds));
      const double elapsed = now() - start;
      trial.isDisturbed = job_.timed && job_.threads <= processors_ &&
                          secondsKeptWaiting() - waited > kMostWaiting * elapsed;
      if (!trial.isDisturbed || elapsed > kLongSpellSeconds) break;
    }
    return trial;
  }

  Comparison check() const {
    if (!image_.marginsAreIntact()) return {Match::Wrong, "it wrote outside its arrays"};
    if (!job_.record.empty()) writeFile(job_.record, record(image_.outputs()));
    if (job_.expected.empty()) return {};
    return compare(image_.outputs(), readFile(job_.expected), {job_.epsilon, capture_.work});
  }

 private:
  double call() {
    if (std::exchange(hasRun_, true)) image_.restore();
    const int threads = job_.team ? job_.team : job_.threads;
    const double work = job_.timed && !job_.team ? capture_.work : 1e30;
    setAlarm(job_.limitSeconds + kGraceSeconds);
    const double begin = now();
    if (guard_) guard_->guard(image_.slots().data(), job_.threads);
    if (!library_) interpret(region_, image_.slots());
    if (library_ && !library_->run(image_.slots().data(), threads, work))
      throw InputError("it ran out of memory");
    const double seconds = now() - begin;
    setAlarm(0);
    return seconds;
  }

  const Region& region_;
  const ReplayJob& job_;
  int processors_ = usableProcessors();  ///< Before OpenMP binds this thread.
  Capture capture_;
  Image image_;
  std::optional<Library> library_, guard_;
  bool hasRun_ = false;
};

Trial replayHere(const Region& region, const ReplayJob& job) {
  // New threads often start on one processor, and spin there for longer than a trial lasts. A team
  // that takes all the processors loses nothing by being bound.
  if (job.threads > 1 && job.threads == usableProcessors() &&
      (job.team == 0 || job.team == job.threads))
    setenv("OMP_PROC_BIND", "true", 0);
  LoadedCall call(region, job);
  Trial trial = call.time();
  const auto [match, detail] = call.check();
  if (match != Match::Same)
    trial.verdict = match == Match::Inexact ? Verdict::Inexact : Verdict::Wrong;
  trial.detail = detail;
  return trial;
}

/// A smaller call that reads other indices than the captured one did may crash, and is no sample.
bool sampleHere(const Region& region, SampleJob job) {
  SampleRequest& request = job.request;
  Capture original = readCapture(job.original);
  std::erase_if(original.ranges,
                [&](const lw_range& range) { return !request.kept.contains(range.slot); });
  Image image(region, original);
  for (const size_t slot : request.kept) request.slots[slot] = image.slots()[slot];

  const Library library(job.library);
  const Survey survey = [&](Capture& capture) { return library.survey(capture); };
  return synthesiseCapture(region, request, survey, job.capture);
}

bool shortenHere(const Region& region, const ShortenJob& job) {
  const Library library(job.library);
  const std::optional<Capture> shortened =
      shortenCapture(region, readCapture(job.original), job.fraction,
                     [&](Capture& capture) { return library.survey(capture); });
  if (shortened) writeRevision(*shortened, job.capture);
  return shortened.has_value();
}

/// A crash is expected and needs no core file, and a worker must not outlive a tuner that is
/// killed.
void becomeWorker() {
  const rlimit none = {0, 0};
  setrlimit(RLIMIT_CORE, &none);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  std::signal(SIGALRM, SIG_DFL);
}

}  // namespace

Trial Workers::replay(const ReplayJob& job) const {
  const Outcome outcome = start(*this, "replay", toWords(job), kOverheadSeconds + job.limitSeconds);
  if (pendingInterrupt()) return {Verdict::Unfinished};
  if (outcome.timedOut || outcome.signal == SIGALRM)
    return {Verdict::TooSlow, 0, fmt::format("it was stopped after {:.3g} s", job.limitSeconds)};
  const size_t at = outcome.output.find(kAnswer);
  if (outcome.status != 0 || at == std::string::npos)
    return {Verdict::Crashed, 0, "it " + describe(outcome)};

  std::istringstream answer(outcome.output.substr(at + kAnswer.size()));
  Trial trial;
  int verdict = 0;
  answer >> verdict >> trial.seconds >> trial.isDisturbed >> std::ws;
  std::getline(answer, trial.detail);
  trial.verdict = static_cast<Verdict>(verdict);
  return trial;
}

bool Workers::sample(const SampleJob& job) const {
  return start(*this, "sample", toWords(job), kOverheadSeconds).status == 0;
}

bool Workers::shorten(const ShortenJob& job) const {
  const Words words = {job.capture, job.library, job.original, fmt::to_string(job.fraction)};
  return start(*this, "shorten", words, kOverheadSeconds).status == 0;
}

int workerMain(const Words& arguments) {
  if (arguments.size() < 2) throw UsageError("only `loopwright tune` starts workers");
  becomeWorker();
  const Region region = parseDescriptor(readFile(arguments[1])).region;
  const Words job(arguments.begin() + 2, arguments.end());
  if (arguments[0] == "sample") return sampleHere(region, toSampleJob(job)) ? 0 : 1;
  if (arguments[0] == "shorten")
    return shortenHere(region, {job.at(0), job.at(1), job.at(2), std::stod(job.at(3))}) ? 0 : 1;

  Trial trial;
  try {
    trial = replayHere(region, toReplayJob(job));
  } catch (const std::runtime_error& error) {
    trial = {Verdict::Crashed, 0, error.what()};
  }
  fmt::print("{}{} {} {:d} {}\n", kAnswer, static_cast<int>(trial.verdict), trial.seconds,
             trial.isDisturbed, trial.detail);
  return 0;
}

}  // namespace lw
