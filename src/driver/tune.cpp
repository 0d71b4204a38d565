#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "cluster/agent.h"
#include "cluster/cluster_runner.h"
#include "driver/build_records.h"
#include "driver/commands.h"
#include "driver/compiler_call.h"
#include "driver/observed_run.h"
#include "driver/run_times.h"
#include "driver/tuning_history.h"
#include "driver/user_cache.h"
#include "measure/machine.h"
#include "measure/worker.h"
#include "search/tuner.h"
#include "store/schedules_file.h"
#include "support/interrupt.h"

namespace lw {
namespace {

namespace fs = std::filesystem;

/// Ends `tune` with the status of a command that failed, or of an interrupt.
struct Stop {
  int status;
};

void stopIfInterrupted() {
  if (const int signal = pendingInterrupt()) throw Stop{128 + signal};
}

Words workerCommand() { return {"/proc/self/exe", "replay-worker"}; }

std::unique_ptr<Runner> runnerFor(const Options& options, Progress& progress) {
  if (options.runner == "local") {
    if (!options.runnerFlags.empty()) throw UsageError("--runner-flags goes with ssh or slurm");
    return std::make_unique<LocalRunner>(workerCommand(), options.jobs);
  }
  return makeClusterRunner(
      allocationNamed(options.runner, options.runnerFlags, options.budgetSeconds), options.jobs,
      progress);
}

/// The file that a build of `source` reads, or else a new one in the current folder. A source that
/// cannot be found from here is taken to be in the current folder.
fs::path schedulesFor(const Options& options, const fs::path& source) {
  if (options.schedules) return *options.schedules;
  const fs::path here = fs::absolute(kSchedulesFileName);
  std::error_code unreachable;
  return findSchedulesFile(fs::exists(source, unreachable) ? source : here).value_or(here);
}

/// Where a region's entries go, and the source that must find them there by itself, if any.
struct Destination {
  fs::path schedules, source;
};

/// The builds that made the region know best, unless they disagree.
Destination destinationOf(const Options& options, const std::vector<BuildRecord>& records,
                          const Region& region) {
  if (options.schedules) return {*options.schedules};
  std::map<fs::path, fs::path> sources;
  for (const BuildRecord& record : records) {
    if (!record.holds(region)) continue;
    if (record.namedSchedules.empty())
      sources.emplace(schedulesFor(options, record.source), record.source);
    else
      sources.emplace(record.namedSchedules, "");
  }
  if (sources.size() == 1) return {sources.begin()->first, sources.begin()->second};
  return {schedulesFor(options, region.file), region.file};
}

fs::path sourceOf(const std::vector<BuildRecord>& records, const Region& region) {
  for (const BuildRecord& record : records)
    if (record.holds(region)) return record.folder / region.file;
  return region.file;
}

Words buildCommand(const fs::path& source, const fs::path& program) {
  Words words = defaultCompilation(source);
  words.insert(words.end(), {"-o", program});
  std::ranges::move(wordsOfVariable("LDLIBS"), std::back_inserter(words));
  words.emplace_back("-lm");
  return words;
}

/// The steps that both forms of `tune` are made of.
class Tuning {
 public:
  /// `label` is what the user asked to have tuned.
  Tuning(const Options& options, Words program, std::string label)
      : options_(options),
        program_(std::move(program)),
        label_(std::move(label)),
        progress_(options.quiet),
        runner_(runnerFor(options, progress_)) {}

  /// Runs the program once, searches, and writes at least one entry.
  void search() {
    const ObservedRun run(options_, {program_}, true);
    checkSucceeded(run.outcome(), "nothing was tuned: " + program_[0]);
    if (run.regions().empty()) throw InputError(run.whyNoRegions());
    const std::vector<BuildRecord> records = keptRecords();
    std::set<fs::path> files, sources;
    const auto fileFor = [&](const Region& region) {
      const Destination destination = destinationOf(options_, records, region);
      files.insert(destination.schedules);
      sources.insert(destination.source);
      isBuildKnown_ &= std::ranges::any_of(
          records, [&](const BuildRecord& record) { return record.holds(region); });
      return destination.schedules;
    };
    const auto warn = [this](const std::string& text) { progress_.warn("loopwright: " + text); };
    std::optional<TrialCache> cache;
    if (const std::optional<fs::path> folder = cacheFolder("trials"))
      cache.emplace(*folder, hostName(), warn);
    LogKeeper log(label_, warn);
    int written = 0;
    const auto onResult = [&](const Region& region, SearchLog search) {
      ++written;
      outdate(records, files);
      log.add(region, sourceOf(records, region), std::move(search));
    };
    tuneRegions(run.regions(),
                {.schedulesFor = fileFor,
                 .budgetSeconds = options_.budgetSeconds,
                 .threads = options_.threads,
                 .seed = options_.seed,
                 .cache = cache ? &*cache : nullptr,
                 .isFresh = options_.fresh,
                 .onResult = onResult},
                *std::exchange(runner_, nullptr), progress_);
    if (pendingInterrupt())
      progress_.warn(written ? "loopwright: interrupted; the best so far has been kept"
                             : "loopwright: interrupted before any script was timed");
    stopIfInterrupted();
    if (!written) throw InputError("no region could be tuned");
    for (const fs::path& source : sources) warnIfUnread(source);
  }

  RunTimes time(const std::string& label,
                const std::map<std::string, std::string>& environment = {}) {
    progress_.say(fmt::format("loopwright: running the program {}", label));
    if (inputStart_ >= 0) lseek(STDIN_FILENO, inputStart_, SEEK_SET);
    const ObservedRun run(options_, {program_, environment}, false);
    checkSucceeded(run.outcome(), program_[0]);
    return timesOf(run);
  }

  void report(const RunTimes& before, const RunTimes& after) {
    for (const std::string& line : compareRuns(before, after)) progress_.warn(line);
  }

  void runBuild() {
    progress_.say("loopwright: building with " + *options_.build);
    checkSucceeded(run({{"/bin/sh", "-c", *options_.build}}), "the build");
  }

  void rebuild() {
    std::error_code notAFile;
    const auto before = fs::last_write_time(program_[0], notAFile);
    runBuild();
    if (!notAFile && (!outdated_.empty() || !isBuildKnown_) &&
        before == fs::last_write_time(program_[0], notAFile))
      progress_.warn(
          fmt::format("loopwright: the build did not change {}; unless it compiled the marked "
                      "files again, force it to, as with `make -B`",
                      program_[0]));
  }

  void askForBuild() {
    if (!isBuildKnown_)
      progress_.say(
          "loopwright: compile the marked files again, as with `make -B`, to use the new scripts");
    else if (!outdated_.empty())
      progress_.say(
          fmt::format("loopwright: {} output{} now out of date; build again to use the new scripts",
                      outdated_.size(), outdated_.size() == 1 ? " is" : "s are"));
  }

 private:
  /// Has the next build remake what read one of these files and would now come out otherwise.
  void outdate(const std::vector<BuildRecord>& records, const std::set<fs::path>& files) {
    for (const BuildRecord& record : records) {
      const fs::path read = record.schedules().value_or("");
      const auto isRead = [&](const fs::path& file) {
        std::error_code absent;
        return fs::equivalent(file, read, absent);
      };
      if (std::ranges::none_of(files, isRead) || !record.isStale()) continue;
      isBuildKnown_ &= backDate(record);
      outdated_.insert(record.output);
    }
  }

  void warnIfUnread(const fs::path& source) {
    std::error_code unreachable;
    if (fs::exists(source, unreachable) && !findSchedulesFile(source))
      progress_.warn(
          fmt::format("loopwright: {} is not below this folder; build it with "
                      "--schedules={}",
                      source.string(), schedulesFor(options_, source).string()));
  }

  void checkSucceeded(const Outcome& outcome, const std::string& subject) {
    stopIfInterrupted();
    if (outcome.status == 0) return;
    progress_.warn(fmt::format("loopwright: {} {}", subject, describe(outcome)));
    throw Stop{outcome.status};
  }

  const Options& options_;
  Words program_;
  std::string label_;
  Progress progress_;
  std::unique_ptr<Runner> runner_;  ///< Until the search ends, when its nodes are given back.
  bool isBuildKnown_ = true;  ///< Whether every output that holds a region can be made out of date.
  std::set<fs::path> outdated_;
  /// Input from a file is given to each run in full.
  off_t inputStart_ = lseek(STDIN_FILENO, 0, SEEK_CUR);
};

void tuneCommand(const Options& options, const Words& command) {
  if (command.empty()) throw UsageError("expected a source file, or a command to run after --");
  // A damaged file is found out now, in case the program runs for long.
  if (options.schedules) checkUpdatable(*options.schedules);
  if (!options.schedules) readSchedules(kSchedulesFileName);

  Tuning tuning(options, command, joinArguments(command));
  if (options.build) tuning.runBuild();
  tuning.search();
  if (!options.build) return tuning.askForBuild();
  const RunTimes before = tuning.time("as it was built before");
  tuning.rebuild();
  tuning.report(before, tuning.time("as tuned"));
}

void tuneSource(Options options, const fs::path& source, Words arguments) {
  if (options.build)
    throw UsageError("--build goes with `tune -- COMMAND`, not with a source file");
  readFile(source);  // Says best what is wrong with the name.
  options.schedules = schedulesFor(options, source);
  options.pick = {};
  checkUpdatable(*options.schedules);

  const TemporaryFolder folder;
  const fs::path program = folder.path() / source.stem();
  const auto build = [&](const Options& buildOptions) {
    const int status = runCompiler(buildOptions, buildCommand(source, program));
    stopIfInterrupted();
    if (status != 0) throw Stop{status};
  };
  arguments.insert(arguments.begin(), program);
  Tuning tuning(options, std::move(arguments), source);

  // The first build takes the model's picks, so that an entry gone stale cannot stop its own
  // repair.
  Options untuned = options;
  untuned.schedules = folder.path() / kSchedulesFileName;
  untuned.frozen = false;
  writeFile(*untuned.schedules, "");
  build(untuned);
  tuning.search();
  Options tuned = options;
  tuned.quiet = true;  // The remarks have been made once.
  build(tuned);
  const RunTimes before = tuning.time("as written", {{"LOOPWRIGHT_OFF", "1"}});
  tuning.report(before, tuning.time("as tuned"));
}

}  // namespace

int runTune(const Options& options, const std::optional<fs::path>& source, const Words& words) {
  const DeferredInterrupts interrupts;
  try {
    if (source) tuneSource(options, *source, words);
    if (!source) tuneCommand(options, words);
    return 0;
  } catch (const Stop& stop) {
    return stop.status;
  }
}

int runReplayWorker(const Words& arguments) { return workerMain(arguments); }

int runNodeAgent(const Words& arguments) { return agentMain(arguments, workerCommand()); }

}  // namespace lw
