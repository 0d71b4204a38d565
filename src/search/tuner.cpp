#include "search/tuner.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "search/budget.h"
#include "search/cost_model.h"
#include "search/strategy.h"
#include "search/tasks.h"
#include "search/tuning_space.h"
#include "search/workload.h"
#include "store/schedules_text.h"
#include "support/clock.h"
#include "support/hash.h"
#include "support/interrupt.h"

namespace lw {
namespace {

/// A call that would not fit into a search's time this often is cut short, if it can be.
constexpr double kCallsInASearch = 300;

void reportDrop(const Script& script, const Trial& trial, Progress& progress) {
  std::string fault;
  switch (trial.verdict) {
    case Trial::Verdict::TooSlow:
      return progress.say("  dropped a script that hung or was far too slow: " + trial.detail);
    case Trial::Verdict::Unbuilt: fault = "cannot be built"; break;
    case Trial::Verdict::Crashed: fault = "crashed"; break;
    default: fault = "computes something else"; break;
  }
  std::string text = fmt::format("  dropped a script that {}: {}", fault, trial.detail);
  for (const Step& step : script) text += "\n      " + toString(step);
  progress.warn(text);
}

std::string summaryOf(const Standing& result, bool originalEstimated) {
  std::string text = "  as written ";
  text += !std::isfinite(result.originalSeconds) ? "too slow to time"
          : originalEstimated
              ? formatSeconds(result.originalSeconds) + " (estimated from a smaller call)"
              : formatSeconds(result.originalSeconds);
  if (std::isfinite(result.modelSeconds)) text += ", untuned " + formatSeconds(result.modelSeconds);
  text +=
      result.best->empty() ? ", stays as written" : ", tuned " + formatSeconds(result.bestSeconds);
  text += fmt::format("; {} tried, {} dropped", result.tried, result.dropped);
  return text + (result.remembered ? fmt::format(", {} known before", result.remembered) : "");
}

std::optional<Script> existingScript(const TuningTask& task) {
  for (Entry& entry : readSchedules(task.schedules))
    if (entry.key == task.key) return joinTeam({std::move(entry.script), entry.team});
  return std::nullopt;
}

/// Nests are alike if the sketches ask the same questions of them.
std::string shapeOf(const Proposal& untuned) {
  std::set<std::string> words;
  for (const Knob& knob : untuned.knobs)
    if (knob.name.find('.') != std::string::npos) words.insert(knob.name);
  return stableHash(fmt::to_string(fmt::join(words, " ")));
}

/// The search for one task.
class TaskTuner {
 public:
  TaskTuner(const TuningTask& task, double seconds, const TunerSettings& settings,
            Progress& progress)
      : task_(task), settings_(settings), progress_(progress), deadline_(start_ + seconds) {}

  /// Throws if the call cannot be tuned.
  std::optional<Entry> run(const std::optional<Script>& existing, Runner& runner) {
    const Proposal untuned = task_.tuningSpace().at(modelChoice(task_.space));
    const std::unique_ptr<CallReferee> referee = runner.open(
        {.descriptor = *task_.descriptor,
         .capture = task_.capture.path,
         .threads = task_.key.threads,
         .untuned = untuned.script,
         .seconds = deadline_ - now(),
         .fraction = std::min((deadline_ - start_) / kCallsInASearch / task_.secondsPerCall, 1.0),
         .note = [this](const std::string& text) { progress_.warn("  note: " + text); },
         .form = &task_.space.form});
    if (pendingInterrupt()) return std::nullopt;
    baseline_ = referee->baseline();
    if (!baseline_.shortening.empty())
      progress_.say(
          fmt::format("  a call is long, so trials run it with {}, and their times are scaled up",
                      baseline_.shortening));
    // Times are kept as multiples of the untuned script's, which hints may change.
    subject_ = {task_.key.form,
                shapeOf(untuned),
                baseline_.machine + "\n" + stableHash(toString(untuned.script)),
                task_.sizes(),
                task_.key.threads,
                task_.capture.work};

    SearchProblem problem = problemFor(untuned, runner);
    problem.existing = existing;
    if (!existing) problem.built = scriptOfUntunedBuild();
    problem.originalSeconds = baseline_.original.seconds;
    const Standing result = search(problem, *referee);
    if (!result.best) {
      if (!pendingInterrupt() && !runner.isLost())
        progress_.warn("  not tuned: one call takes longer than the budget");
      return std::nullopt;
    }
    const bool estimated =
        baseline_.original.estimated && (!result.originalRetimed || !baseline_.shortening.empty());
    progress_.say(summaryOf(result, estimated));
    if (3 * result.disturbed > result.tried)
      progress_.warn(
          fmt::format("  note: other processes disturbed {} of the trials; tune again with --fresh "
                      "when the machine is idle",
                      result.disturbed));
    completeLog(result, estimated);

    const Region& region = task_.descriptor->region;
    auto [script, team] = splitTeam(*result.best);
    return Entry{.key = task_.key,
                 .origin = originOf(region.file, region.function),
                 .gain = result.originalSeconds / result.bestSeconds,
                 .gainEstimated = estimated && !script.empty(),
                 .script = std::move(script),
                 .team = team};
  }

  const SearchLog& log() const { return log_; }

 private:
  SearchProblem problemFor(const Proposal& untuned, const Runner& runner) {
    const bool recalls = settings_.cache && !settings_.isFresh;
    return {.resolve = [this](const Decisions& decisions) { return resolve(decisions); },
            .modelPick = untuned,
            .builtForSeconds = (now() - start_) / 2,
            .seed = settings_.seed,
            .batchSize = [&] { return runner.batchSize(); },
            .secondsLeft =
                [&] { return pendingInterrupt() || runner.isLost() ? -1 : deadline_ - now(); },
            .onProgress = [this](const Standing& standing) { showStatus(standing); },
            .onDrop = [this](const Script& s, const Trial& t) { reportDrop(s, t, progress_); },
            .results = recalls ? settings_.cache->resultsFor(subject_) : std::vector<TrialRecord>(),
            .hearsay = recalls ? settings_.cache->hearsayFor(subject_) : std::vector<TrialRecord>(),
            .onTrial =
                [this](const TrialRecord& record, double seconds) {
                  if (settings_.cache) settings_.cache->add(subject_, record);
                  log_.trials.push_back({now() - start_, seconds});
                }};
  }

  /// A build does not know the call's sizes or threads, and so may have picked otherwise than the
  /// search starts.
  std::optional<Script> scriptOfUntunedBuild() const {
    Space space = task_.space;
    const int threads = space.conditions.threads > 1 ? kNominalThreads : 1;
    space.conditions =
        plannedConditions(space.conditions.target, threads, task_.descriptor->region.hints);
    try {
      return space.resolve(modelChoice(space)).script;
    } catch (const std::runtime_error&) {
      return std::nullopt;  // Such as past a quota.
    }
  }

  std::optional<Proposal> resolve(const Decisions& decisions) const {
    try {
      return task_.tuningSpace().at(decisions);
    } catch (const std::runtime_error&) {
      return std::nullopt;  // Such as past a quota.
    }
  }

  void showStatus(const Standing& standing) {
    progress_.status(fmt::format("  {} tried, best {}, {:.0f} s left", standing.tried,
                                 standing.best ? formatSeconds(standing.bestSeconds) : "unknown",
                                 std::max(deadline_ - now(), 0.0)));
  }

  void completeLog(const Standing& result, bool originalEstimated) {
    const auto& [region, toolchain] = *task_.descriptor;
    const Workload workload = workloadOf(*task_.space.form.schedule.model, task_.capture);
    log_ = {.file = region.file,
            .function = region.function,
            .line = region.line,
            .sizes = task_.sizes(),
            .target = toolchain.target.name,
            .script = toString(*result.best),
            .threads = task_.key.threads,
            .programSeconds = task_.hotness,
            .originalSeconds = result.originalSeconds,
            .untunedSeconds = result.modelSeconds,
            .tunedSeconds = result.bestSeconds,
            .originalEstimated = originalEstimated,
            .remembered = result.remembered,
            .trials = log_.trials,
            .operations = workload.operations,
            .bytes = workload.bytes,
            .processor = subject_.machine.substr(0, subject_.machine.find('\n')),
            .compiler = fmt::format("{} {}", toolchain.identity, fmt::join(toolchain.flags, " ")),
            .peakOperations = baseline_.roofs.operations * sizeof(double) / workload.elementBytes,
            .peakBytes = baseline_.roofs.bytes};
  }

  const TuningTask& task_;
  const TunerSettings& settings_;
  Progress& progress_;
  double start_ = now(), deadline_;
  Baseline baseline_;
  TrialSubject subject_;
  SearchLog log_;
};

/// If the file cannot take the entry, the user gets it to paste in.
void store(const TuningTask& task, const Entry& entry, Progress& progress) {
  try {
    updateSchedules(task.schedules, entry);
  } catch (const InputError&) {
    SchedulesText text("", "");
    text.set(entry);
    const std::string lines = text.print();
    progress.warn("  this entry could not be written:\n" + lines.substr(lines.find("\nregion ")));
    throw;
  }
  progress.say("  written to " + std::filesystem::proximate(task.schedules).string());
}

}  // namespace

void tuneRegions(const std::vector<ObservedRegion>& regions, const TunerSettings& settings,
                 Runner& runner, Progress& progress) {
  double deadline = now() + settings.budgetSeconds;
  const std::vector<TuningTask> tasks = tasksFor(regions, settings, progress);
  for (const TuningTask& task : tasks) checkUpdatable(task.schedules);
  std::vector<double> hotness(tasks.size());
  std::ranges::transform(tasks, hotness.begin(), &TuningTask::hotness);
  const std::vector<double> shares = shareBudget(settings.budgetSeconds, hotness);

  // Time in a cluster's queue is not time spent searching.
  const double queued = now();
  if (!tasks.empty()) runner.start();
  deadline += now() - queued;

  for (size_t i = 0; i < tasks.size() && !pendingInterrupt() && !runner.isLost(); ++i) {
    const TuningTask& task = tasks[i];
    // What one search leaves over, or runs over, is shared by those after it.
    const double promised = std::accumulate(shares.begin() + i, shares.end(), 0.0);
    if (i > 0 && (shares[i] == 0 || now() >= deadline)) {
      progress.say(fmt::format("{}: not tuned; it took {}, too little for this budget",
                               task.title(), formatSeconds(task.hotness)));
      continue;
    }
    const double seconds =
        promised > 0 ? std::max(deadline - now(), 0.0) * shares[i] / promised : 0;
    progress.say(fmt::format("{}: tuning for {}", task.title(), formatSeconds(seconds)));
    const std::optional<Script> existing = existingScript(task);
    TaskTuner tuner(task, seconds, settings, progress);
    std::optional<Entry> entry;
    try {
      entry = tuner.run(existing, runner);
    } catch (const std::runtime_error& reason) {
      progress.warn(fmt::format("{}: not tuned: {}", task.title(), reason.what()));
    }
    if (!entry) continue;
    store(task, *entry, progress);
    settings.onResult(task.descriptor->region, tuner.log());
  }
}

}  // namespace lw
