#include "driver/picks.h"

#include <fmt/core.h>

#include <algorithm>

#include "ir/uses.h"
#include "schedule/apply.h"
#include "search/cost_model.h"
#include "search/tuning_space.h"

namespace lw {
namespace {

namespace fs = std::filesystem;

PickedScript fromPoint(Point point, std::string origin) {
  PickedScript picked{.script = std::move(point.script),
                      .origin = std::move(origin),
                      .isCutShort = point.isCutShort};
  if (!picked.script.empty()) picked.variant.schedule = std::move(point.schedule);
  return picked;
}

/// Whether the loops as written use threads, and the schedule does not.
bool losesThreads(const Schedule& schedule) {
  bool isThreaded = false;
  forEachLoop(schedule, [&](const Path& path) { isThreaded |= path.back()->isThreaded(); });
  return forks(schedule.model->region.body) && !isThreaded;
}

}  // namespace

Conditions conditionsFor(const Options& options, const Toolchain& toolchain, const Hints& hints) {
  const int threads = toolchain.openmp ? options.threads.value_or(kNominalThreads) : 1;
  return plannedConditions(toolchain.target, threads, hints);
}

std::vector<Toolchain> toolchainsFor(const Options& options, const Toolchain& widest) {
  std::vector<Toolchain> toolchains = {widest};
  for (const std::string& name : options.narrowerTargets)
    toolchains.emplace_back(widest).target = Target::named(name);
  return toolchains;
}

Picker::Picker(const Options& options, const Toolchain& toolchain, const fs::path& source)
    : options_(options), toolchain_(toolchain) {
  if (options.pick.kind != Pick::Kind::Best) return;
  file_ = options.schedules ? options.schedules : findSchedulesFile(source);
  // A file that is named may be one that `tune` has yet to write.
  std::error_code unreachable;
  if (file_ && !fs::exists(*file_, unreachable) && !unreachable) file_.reset();
  if (file_) usable_ = readUsableSchedules(*file_);
}

bool Picker::wouldFuse(const NormalForm& form, const Hints& hints) const {
  const Space space{form, {toolchain_.target, 1, hints.sizes}};
  return std::ranges::any_of(space.resolve({}).script,
                             [](const Step& step) { return step.primitive == "fuse"; });
}

bool Picker::hasEntryFor(const NormalForm& form) const {
  return !entriesFor(usable_.entries, form.hash, toolchain_).empty();
}

std::vector<PickedScript> Picker::pick(const NormalForm& form, const Hints& hints,
                                       std::vector<UnusedEntry>& faults) const {
  if (options_.pick.kind == Pick::Kind::Original) return {};
  const Space space{form, conditionsFor(options_, toolchain_, hints)};
  if (options_.pick.kind == Pick::Kind::Random)
    return {fromPoint(space.random(options_.pick.seed),
                      fmt::format("--pick=random:{}", options_.pick.seed))};

  std::vector<PickedScript> picks;
  for (const Entry& entry : entriesFor(usable_.entries, form.hash, toolchain_)) {
    try {
      picks.push_back(fromEntry(entry, form));
    } catch (const ScriptError& error) {
      const Region& region = form.schedule.model->region;
      faults.push_back({placeOf(entry.line), fmt::format("the script for {}:{} cannot be used: {}",
                                                         region.file, region.line, error.what())});
    }
  }
  if (!picks.empty()) return picks;
  Point point = space.resolve(modelChoice(space));
  if (space.conditions.threads > 1 && losesThreads(point.schedule)) point.script.clear();
  return {fromPoint(std::move(point), "the cost model")};
}

std::vector<UnusedEntry> Picker::conflicts() const {
  std::vector<UnusedEntry> all;
  all.reserve(usable_.conflicts.size());
  for (const int line : usable_.conflicts)
    all.push_back(
        {placeOf(line), "unresolved merge conflict; the entries that it touches are not used"});
  return all;
}

std::vector<UnusedEntry> Picker::staleEntries(const Region& region,
                                              const std::set<std::string>& forms) const {
  std::vector<UnusedEntry> stale;
  const std::string origin = originOf(region.file, region.function);
  for (const Entry& entry : usable_.entries) {
    const EntryKey& key = entry.key;
    if (entry.origin == origin && !forms.contains(key.form) &&
        key == keyFor(key.form, toolchain_, key.threads, key.sizeClass))
      stale.push_back({placeOf(entry.line),
                       fmt::format("the entry for '{}' is stale, and is not used: the loops there "
                                   "have changed since they were tuned",
                                   entry.origin)});
  }
  return stale;
}

std::string Picker::placeOf(int line) const {
  return fmt::format("{}:{}", fs::proximate(*file_).string(), line);
}

PickedScript Picker::fromEntry(const Entry& entry, const NormalForm& form) const {
  PickedScript picked{
      entry.script,
      {.threads = entry.key.threads, .sizeClass = entry.key.sizeClass, .team = entry.team},
      placeOf(entry.line)};
  if (!entry.script.empty()) picked.variant.schedule = applyScript(form.schedule, entry.script);
  return picked;
}

}  // namespace lw
