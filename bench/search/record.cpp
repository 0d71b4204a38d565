#include "record.h"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <numeric>
#include <random>

#include "measure/machine.h"
#include "measure/replay_referee.h"
#include "search/tasks.h"
#include "subspace.h"

namespace lw {
namespace {

namespace fs = std::filesystem;

/// A run is stopped at this multiple of the untuned script's time, as a search would stop it.
constexpr double kCutOff = 3;
constexpr int kMostRetries = 4;
/// So many of the fastest are timed again, in each of these rounds.
constexpr std::array kLeadersByRound = {80, 40, 25, 15, 15};

/// The hottest call of a folder.
struct RecordedCall {
  explicit RecordedCall(fs::path where)
      : folder(std::move(where)), regions(readObservations(folder)), task(hottestOf(regions)) {}

  static TuningTask hottestOf(const std::vector<ObservedRegion>& regions) {
    Progress progress(false);
    return tasksFor(regions, {.schedulesFor = [](const Region&) { return ""; }}, progress).at(0);
  }

  fs::path fileOf(int point) const { return folder / fmt::format("{}.kernel", point); }

  /// Of a point that takes too long to compile.
  fs::path markOfUnbuilt(int point) const { return folder / fmt::format("{}.unbuilt", point); }

  KernelSource readKernel(const Script& script) const {
    std::ifstream file(fileOf(pointOf(script)));
    KernelSource kernel;
    std::getline(file >> kernel.workPerThread >> kernel.team, kernel.code, '\0');
    return kernel;
  }

  ReplaySetup setup() const {
    return {.model = task.space.form.schedule.model,
            .toolchain = task.descriptor->toolchain,
            .capture = task.capture,
            .printKernel = [this](const Script& script, FpMode) { return readKernel(script); },
            .workerCommand = {"/proc/self/exe", "worker"},
            .threads = task.key.threads,
            .jobs = usableProcessors(),
            .libraries = folder};
  }

  fs::path folder;
  std::vector<ObservedRegion> regions;
  TuningTask task;
};

/// The empty script is the loop as written.
Script scriptFor(const RecordedCall& call, int point) {
  return fs::is_empty(call.fileOf(point)) ? Script() : scriptOfPoint(point);
}

}  // namespace

void buildSubspace(const fs::path& folder, size_t scripts) {
  const RecordedCall call(folder);
  const Toolchain& toolchain = call.task.descriptor->toolchain;
  const Subspace subspace = growSubspace(call.task.tuningSpace(), scripts);
  ReplayReferee referee(call.setup(), 10);
  for (int point = 0; point < std::ssize(subspace.scripts); ++point) {
    const Script& script = subspace.scripts[point];
    std::string text;
    if (!script.empty()) {
      const KernelSource kernel = kernelOf(call.task.space.form, toolchain, script, toolchain.fp);
      text = fmt::format("{} {}\n{}", kernel.workPerThread, kernel.team, kernel.code);
    }
    writeFile(call.fileOf(point), text);
    writeFile(folder / fmt::format("{}.script", point), toString(script));
    referee.expect(scriptFor(call, point));
    const Trial check = referee.confirm(scriptFor(call, point));
    if (check.verdict == Trial::Verdict::TooSlow)
      writeFile(call.markOfUnbuilt(point), "");
    else if (!check.passed())
      throw InputError(fmt::format("point {} failed: {}", point, check.detail));
  }
  writeFile(folder / "tree", toText(subspace.tree));
}

std::string timeSubspace(const fs::path& folder) {
  const RecordedCall call(folder);
  ReplayReferee referee(call.setup(), 10);
  std::vector<std::vector<double>> times;
  const auto time = [&](int point, double limit) {
    if (fs::exists(call.markOfUnbuilt(point))) return times[point].push_back(INFINITY);
    const Script script = scriptFor(call, point);
    referee.prepare({script});
    Trial trial = referee.time(script, limit);
    for (int retry = 0; trial.isDisturbed && retry < kMostRetries; ++retry)
      trial = referee.time(script, limit);
    if (!trial.passed() && trial.verdict != Trial::Verdict::TooSlow)
      throw InputError(fmt::format("point {} failed: {}", point, trial.detail));
    times[point].push_back(trial.passed() ? trial.seconds : INFINITY);
  };
  while (fs::exists(call.fileOf(std::ssize(times)))) times.emplace_back();
  time(0, 10);
  const double limit = kCutOff * times.at(0)[0];

  // A slow spell of the machine must not fall on neighbours.
  std::vector<int> points(times.size());
  std::iota(points.begin(), points.end(), 0);
  std::mt19937 random;
  for (size_t round = 0; round <= kLeadersByRound.size(); ++round) {
    if (round > 0) {
      std::ranges::sort(points, {}, [&](int point) { return std::ranges::min(times[point]); });
      points.resize(std::min<size_t>(points.size(), kLeadersByRound[round - 1]));
      if (std::ranges::count(points, 0) == 0) points.push_back(0);
    }
    std::ranges::shuffle(points, random);
    for (const int point : points) time(point, limit);
  }

  const Toolchain& toolchain = call.task.descriptor->toolchain;
  std::string text = fmt::format("# {}, {} threads of {}, {} {}\nversion 1\n{}", call.task.sizes(),
                                 call.task.key.threads, processorName(), toolchain.identity,
                                 fmt::join(toolchain.flags, " "), readFile(folder / "tree"));
  for (size_t point = 0; point < times.size(); ++point)
    text += fmt::format("times {} {:.4g}\n", point, fmt::join(times[point], " "));
  return text;
}

}  // namespace lw
