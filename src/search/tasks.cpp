#include "search/tasks.h"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/aliases.h"
#include "support/text.h"

namespace lw {
namespace {

std::string placeOf(const Region& region) { return fmt::format("{}:{}", region.file, region.line); }

TuningTask makeTask(const Descriptor& descriptor, const ObservedClass& seen,
                    const TunerSettings& settings) {
  if (seen.capture.empty())
    throw InputError("no call passed the guard; `loopwright profile` says why");
  const auto& [region, toolchain] = descriptor;
  Capture capture = readCapture(seen.capture);
  const int allowed = toolchain.openmp ? settings.threads.value_or(capture.threads) : 1;
  Space space{normalise(region, toolchain.fp),
              plannedConditions(toolchain.target, allowed, region.hints)};
  space.conditions.sizes = sizesOf(region, capture.slots);
  if (!isReplayable(*space.form.schedule.model))
    throw InputError(
        "it cannot be told beforehand which elements a call reads, so none can be replayed");
  EntryKey key = keyFor(space.form.hash, toolchain, space.conditions.threads, seen.sizeClass);
  return {&descriptor,
          std::move(space),
          std::move(capture),
          std::move(key),
          settings.schedulesFor(region),
          seen.tally.seconds,
          seen.tally.seconds / std::max<int64_t>(seen.tally.calls(), 1)};
}

}  // namespace

TuningSpace TuningTask::tuningSpace() const {
  return {space, capture.work, descriptor->region.hints.hardware.has_value()};
}

std::string TuningTask::sizes() const {
  std::vector<std::string> words;
  for (const auto& [name, value] : space.conditions.sizes)
    if (space.form.schedule.model->parameters.contains(name))
      words.push_back(fmt::format("{}={}", name, value));
  return fmt::to_string(fmt::join(words, " "));
}

std::string TuningTask::title() const {
  const Region& region = descriptor->region;
  return fmt::format("{} in {}{}{}, {}", placeOf(region), region.function,
                     sizes().empty() ? "" : " ", sizes(), counted(key.threads, "thread"));
}

std::vector<TuningTask> tasksFor(const std::vector<ObservedRegion>& regions,
                                 const TunerSettings& settings, Progress& progress) {
  std::vector<TuningTask> tasks;
  for (const ObservedRegion& region : regions) {
    for (const ObservedClass& seen : region.classes) {
      try {
        TuningTask task = makeTask(region.descriptor, seen, settings);
        const auto same = std::ranges::find_if(tasks, [&](const TuningTask& other) {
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
  std::ranges::stable_sort(tasks, std::greater(), &TuningTask::hotness);
  return tasks;
}

}  // namespace lw
