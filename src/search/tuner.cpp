#include "search/tuner.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "analysis/aliases.h"
#include "codegen/kernel.h"
#include "measure/replay_referee.h"
#include "schedule/apply.h"
#include "search/budget.h"
#include "search/cost_model.h"
#include "search/strategy.h"
#include "store/schedules_file.h"
#include "support/clock.h"
#include "support/interrupt.h"

namespace lw {
namespace {

/// The loop as written may take this much of a search's time, or this long.
constexpr double kShareOfOriginal = 0.15, kLeastAllowanceSeconds = 0.5;

/// One entry of the schedules file to be found.
struct Task {
  const Descriptor* descriptor;
  Space space;
  Capture capture;
  EntryKey key;
  std::filesystem::path schedules;
  double hotness = 0;
};

std::string placeOf(const Region& region) { return fmt::format("{}:{}", region.file, region.line); }

std::string titleOf(const Task& task) {
  const Region& region = task.descriptor->region;
  std::string title = fmt::format("{} in {}", placeOf(region), region.function);
  for (const auto& [name, value] : task.space.conditions.sizes)
    if (task.space.form.schedule.model->parameters.contains(name))
      title += fmt::format(" {}={}", name, value);
  return title + fmt::format(", {} thread{}", task.key.threads, task.key.threads == 1 ? "" : "s");
}

Task makeTask(const Descriptor& descriptor, const ObservedClass& seen,
              const TunerSettings& settings) {
  if (seen.capture.empty())
    throw InputError("no call passed the guard; `loopwright profile` says why");
  const auto& [region, toolchain] = descriptor;
  Capture capture = readCapture(seen.capture);
  const int threads = std::min(toolchain.openmp ? settings.threads.value_or(capture.threads) : 1,
                               std::max(region.hints.maxThreads.value_or(INT32_MAX), 1));
  Space space{normalise(region, toolchain.fp),
              {toolchain.target, threads, sizesOf(region, capture.slots)}};
  if (!isReplayable(*space.form.schedule.model))
    throw InputError(
        "it cannot be told beforehand which elements a call reads, so none can be replayed");
  EntryKey key = keyFor(space.form.hash, toolchain, threads, seen.sizeClass);
  return {&descriptor,
          std::move(space),
          std::move(capture),
          std::move(key),
          settings.schedulesFor(region),
          seen.tally.seconds};
}

/// The hottest first. Regions with one normal form share an entry, and so a task.
std::vector<Task> tasksFor(const std::vector<ObservedRegion>& regions,
                           const TunerSettings& settings, Progress& progress) {
  std::vector<Task> tasks;
  for (const ObservedRegion& region : regions) {
    for (const ObservedClass& seen : region.classes) {
      try {
        Task task = makeTask(region.descriptor, seen, settings);
        const auto same = std::ranges::find_if(tasks, [&](const Task& other) {
          return other.key == task.key && other.schedules == task.schedules;
        });
        if (same == tasks.end()) {
          tasks.push_back(std::move(task));
        } else {
          same->hotness += task.hotness;
        }
      } catch (const std::runtime_error& reason) {
        progress.warn(fmt::format("{}: size class {} is not tuned: {}",
                                  placeOf(region.descriptor.region), seen.sizeClass,
                                  reason.what()));
      }
    }
  }
  std::ranges::stable_sort(tasks, std::greater(), &Task::hotness);
  return tasks;
}

Proposal proposalAt(const Space& space, const Decisions& decisions) {
  Point point = space.resolve(decisions);
  return {decisions, std::move(point.script), std::move(point.knobs),
          estimateSeconds(point.schedule, space.conditions)};
}

KernelSource kernelOf(const Task& task, const Script& script, FpMode fp) {
  const auto& [region, toolchain] = *task.descriptor;
  const Schedule schedule = applyScript(
      fp == toolchain.fp ? task.space.form.schedule : normalise(region, fp).schedule, script);
  return {printKernel(schedule, toolchain.target, kKernelName),
          thresholdsOf(schedule).workPerThread};
}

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
              ? formatSeconds(result.originalSeconds) + " (estimated from a smaller size)"
              : formatSeconds(result.originalSeconds);
  if (std::isfinite(result.modelSeconds)) text += ", untuned " + formatSeconds(result.modelSeconds);
  text +=
      result.best->empty() ? ", stays as written" : ", tuned " + formatSeconds(result.bestSeconds);
  return text + fmt::format("; {} tried, {} dropped", result.tried, result.dropped);
}

std::optional<Script> existingScript(const Task& task) {
  for (Entry& entry : readSchedules(task.schedules))
    if (entry.key == task.key) return std::move(entry.script);
  return std::nullopt;
}

std::optional<Entry> tune(const Task& task, const std::optional<Script>& existing, double seconds,
                          const TunerSettings& settings, Progress& progress) {
  const double deadline = now() + seconds;
  const auto& [region, toolchain] = *task.descriptor;
  const Proposal modelPick = proposalAt(task.space, modelChoice(task.space));
  ReplayReferee referee(
      {.model = task.space.form.schedule.model,
       .toolchain = toolchain,
       .capture = task.capture,
       .printKernel = [&](const Script& script, FpMode fp) { return kernelOf(task, script, fp); },
       .firstScript = modelPick.script,
       .workerCommand = settings.workerCommand,
       .threads = task.key.threads,
       .jobs = settings.jobs,
       .deadline = deadline,
       .note = [&](const std::string& text) { progress.warn("  note: " + text); }},
      std::max(kShareOfOriginal * seconds, kLeastAllowanceSeconds));
  if (pendingInterrupt()) return std::nullopt;

  const Resolver resolve = [&](const Decisions& decisions) -> std::optional<Proposal> {
    try {
      return proposalAt(task.space, decisions);
    } catch (const std::runtime_error&) {
      return std::nullopt;  // Such as past a quota.
    }
  };
  const auto showStatus = [&](const Standing& standing) {
    progress.status(fmt::format("  {} tried, best {}, {:.0f} s left", standing.tried,
                                standing.best ? formatSeconds(standing.bestSeconds) : "unknown",
                                std::max(deadline - now(), 0.0)));
  };
  const Standing result = search(
      {.resolve = resolve,
       .modelPick = modelPick,
       .existing = existing,
       .originalSeconds = referee.original().seconds,
       .builtForSeconds = referee.firstBuildSeconds(),
       .seed = settings.seed,
       .batch = std::clamp(settings.jobs, 4, 8),
       .secondsLeft = [&] { return pendingInterrupt() ? -1 : deadline - now(); },
       .onProgress = showStatus,
       .onDrop = [&](const Script& script, const Trial& t) { reportDrop(script, t, progress); }},
      referee);
  if (!result.best) {
    if (!pendingInterrupt()) progress.warn("  not tuned: one call takes longer than the budget");
    return std::nullopt;
  }

  const bool estimated = referee.original().estimated && !result.originalRetimed;
  progress.say(summaryOf(result, estimated));
  const std::string file = std::filesystem::path(region.file).filename();
  return Entry{.key = task.key,
               .origin = fmt::format("{} {}", file, region.function),
               .gain = result.originalSeconds / result.bestSeconds,
               .gainEstimated = estimated && !result.best->empty(),
               .script = *result.best};
}

}  // namespace

int tuneRegions(const std::vector<ObservedRegion>& regions, const TunerSettings& settings,
                Progress& progress) {
  const double deadline = now() + settings.budgetSeconds;
  const std::vector<Task> tasks = tasksFor(regions, settings, progress);
  for (const Task& task : tasks) checkUpdatable(task.schedules);
  std::vector<double> hotness(tasks.size());
  std::ranges::transform(tasks, hotness.begin(), &Task::hotness);
  const std::vector<double> shares = shareBudget(settings.budgetSeconds, hotness);

  int written = 0;
  for (size_t i = 0; i < tasks.size() && !pendingInterrupt(); ++i) {
    // What one search leaves over, or runs over, is shared by those after it.
    const double promised = std::accumulate(shares.begin() + i, shares.end(), 0.0);
    if (i > 0 && (shares[i] == 0 || now() >= deadline)) {
      progress.say(fmt::format("{}: not tuned; it took {}, too little for this budget",
                               titleOf(tasks[i]), formatSeconds(tasks[i].hotness)));
      continue;
    }
    const double seconds = std::max(deadline - now(), 0.0) * shares[i] / promised;
    progress.say(fmt::format("{}: tuning for {}", titleOf(tasks[i]), formatSeconds(seconds)));
    const std::optional<Script> existing = existingScript(tasks[i]);
    std::optional<Entry> entry;
    try {
      entry = tune(tasks[i], existing, seconds, settings, progress);
    } catch (const std::runtime_error& reason) {
      progress.warn(
          fmt::format("{}: not tuned: {}", placeOf(tasks[i].descriptor->region), reason.what()));
    }
    if (!entry) continue;
    updateSchedules(tasks[i].schedules, *entry);
    progress.say("  written to " + std::filesystem::proximate(tasks[i].schedules).string());
    ++written;
  }
  return written;
}

}  // namespace lw
