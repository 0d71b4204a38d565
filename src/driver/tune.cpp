#include <fmt/core.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "driver/build_records.h"
#include "driver/commands.h"
#include "driver/compiler_call.h"
#include "driver/observed_run.h"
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

int usableProcessors() {
  cpu_set_t processors;
  return sched_getaffinity(0, sizeof processors, &processors) == 0 ? CPU_COUNT(&processors) : 1;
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
  Tuning(const Options& options, Words program)
      : options_(options), program_(std::move(program)), progress_(options.quiet) {}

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
    const int written = tuneRegions(run.regions(),
                                    {.schedulesFor = fileFor,
                                     .budgetSeconds = options_.budgetSeconds,
                                     .threads = options_.threads,
                                     .jobs = options_.jobs.value_or(usableProcessors()),
                                     .seed = options_.seed,
                                     .workerCommand = {"/proc/self/exe", "replay-worker"}},
                                    progress_);
    if (written) outdate(records, files);
    if (pendingInterrupt())
      progress_.warn(written ? "loopwright: interrupted; the best so far has been kept"
                             : "loopwright: interrupted before any script was timed");
    stopIfInterrupted();
    if (!written) throw InputError("no region could be tuned");
    for (const fs::path& source : sources) warnIfUnread(source);
  }

  struct Times {
    double program = 0, regions = 0;
  };

  Times time(const std::string& label, const std::map<std::string, std::string>& environment = {}) {
    progress_.say(fmt::format("loopwright: running the program {}", label));
    if (inputStart_ >= 0) lseek(STDIN_FILENO, inputStart_, SEEK_SET);
    const ObservedRun run(options_, {program_, environment}, false);
    checkSucceeded(run.outcome(), program_[0]);
    Times times{run.seconds()};
    for (const ObservedRegion& region : run.regions()) times.regions += region.total().seconds;
    return times;
  }

  void report(const Times& before, const Times& after) {
    const auto line = [](const char* what, double a, double b) {
      return fmt::format("{}: before {}, after {} ({:.2f}x)", what, formatSeconds(a),
                         formatSeconds(b), a / b);
    };
    if (after.regions > 0) progress_.warn(line("marked regions", before.regions, after.regions));
    progress_.warn(line("whole program", before.program, after.program));
  }

  void runBuild() {
    progress_.say("loopwright: building with " + *options_.build);
    checkSucceeded(run({{"/bin/sh", "-c", *options_.build}}), "the build");
  }

  void rebuild() {
    std::error_code notAFile;
    const auto before = fs::last_write_time(program_[0], notAFile);
    runBuild();
    if (!notAFile && (outdated_ > 0 || !isBuildKnown_) &&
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
    else if (outdated_ > 0)
      progress_.say(
          fmt::format("loopwright: {} output{} now out of date; build again to use the new scripts",
                      outdated_, outdated_ == 1 ? " is" : "s are"));
  }

 private:
  /// Has the next build remake what read one of these files and would now come out otherwise.
  void outdate(const std::vector<BuildRecord>& records, const std::set<fs::path>& files) {
    std::set<fs::path> outputs;
    for (const BuildRecord& record : records) {
      const fs::path read = record.schedules().value_or("");
      const auto isRead = [&](const fs::path& file) {
        std::error_code absent;
        return fs::equivalent(file, read, absent);
      };
      if (std::ranges::none_of(files, isRead) || !record.isStale()) continue;
      isBuildKnown_ &= backDate(record);
      outputs.insert(record.output);
    }
    outdated_ = outputs.size();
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
  Progress progress_;
  bool isBuildKnown_ = true;  ///< Whether every output that holds a region can be made out of date.
  size_t outdated_ = 0;
  /// Input from a file is given to each run in full.
  off_t inputStart_ = lseek(STDIN_FILENO, 0, SEEK_CUR);
};

void tuneCommand(const Options& options, const Words& command) {
  if (command.empty()) throw UsageError("expected a source file, or a command to run after --");
  // A damaged file is found out now, in case the program runs for long.
  if (options.schedules) checkUpdatable(*options.schedules);
  if (!options.schedules) readSchedules(kSchedulesFileName);

  Tuning tuning(options, command);
  if (options.build) tuning.runBuild();
  tuning.search();
  if (!options.build) return tuning.askForBuild();
  const Tuning::Times before = tuning.time("as it was built before");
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
  Tuning tuning(options, std::move(arguments));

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
  const Tuning::Times before = tuning.time("as written", {{"LOOPWRIGHT_OFF", "1"}});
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

}  // namespace lw
