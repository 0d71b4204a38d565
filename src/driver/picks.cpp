#include "driver/picks.h"

#include <fmt/core.h>

#include <algorithm>

#include "ir/uses.h"
#include "schedule/apply.h"
#include "search/cost_model.h"

namespace lw {
namespace {

namespace fs = std::filesystem;

/// Not the build machine's count, so that builds are reproducible.
constexpr int kNominalThreads = 8;

PickedScript fromPoint(Point point, std::string origin) {
  PickedScript picked{.script = std::move(point.script), .origin = std::move(origin)};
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
  return {toolchain.target, std::min(threads, hints.maxThreads.value_or(threads)), hints.sizes};
}

Picker::Picker(const Options& options, const Toolchain& toolchain, const fs::path& source)
    : options_(options), toolchain_(toolchain) {
  if (options.pick.kind != Pick::Kind::Best) return;
  file_ = options.schedules ? options.schedules : findSchedulesFile(source);
  // A file that is named may be one that `tune` has yet to write.
  std::error_code unreachable;
  if (file_ && !fs::exists(*file_, unreachable) && !unreachable) file_.reset();
  if (file_) entries_ = readSchedules(*file_);
}

bool Picker::wouldFuse(const NormalForm& form, const Hints& hints) const {
  const Space space{form, {toolchain_.target, 1, hints.sizes}};
  return std::ranges::any_of(space.resolve({}).script,
                             [](const Step& step) { return step.primitive == "fuse"; });
}

bool Picker::hasEntryFor(const NormalForm& form) const {
  return !entriesFor(entries_, form.hash, toolchain_).empty();
}

std::vector<PickedScript> Picker::pick(const NormalForm& form, const Hints& hints) const {
  if (options_.pick.kind == Pick::Kind::Original) return {};
  const Space space{form, conditionsFor(options_, toolchain_, hints)};
  if (options_.pick.kind == Pick::Kind::Random)
    return {fromPoint(space.random(options_.pick.seed),
                      fmt::format("--pick=random:{}", options_.pick.seed))};

  std::vector<PickedScript> picks;
  for (const Entry& entry : entriesFor(entries_, form.hash, toolchain_))
    picks.push_back(fromEntry(entry, form));
  if (!picks.empty()) return picks;
  Point point = space.resolve(modelChoice(space));
  if (space.conditions.threads > 1 && losesThreads(point.schedule)) point.script.clear();
  return {fromPoint(std::move(point), "the cost model")};
}

PickedScript Picker::fromEntry(const Entry& entry, const NormalForm& form) const {
  PickedScript picked{entry.script,
                      {.threads = entry.key.threads, .sizeClass = entry.key.sizeClass},
                      fmt::format("{}:{}", fs::proximate(*file_).string(), entry.line)};
  try {
    if (!entry.script.empty()) picked.variant.schedule = applyScript(form.schedule, entry.script);
  } catch (const ScriptError& error) {
    const Region& region = form.schedule.model->region;
    throw BadEntry(fmt::format("{}: the script for {}:{} cannot be used: {}", picked.origin,
                               region.file, region.line, error.what()));
  }
  return picked;
}

}  // namespace lw
