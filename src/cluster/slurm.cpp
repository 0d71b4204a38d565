#include <fmt/core.h>
#include <unistd.h>

#include <cmath>

#include "cluster/allocation.h"
#include "cluster/protocol.h"
#include "support/clock.h"
#include "support/files.h"
#include "support/process.h"

namespace lw {
namespace {

namespace fs = std::filesystem;

constexpr double kSpareMinutes = 5;
/// A controller serves everybody, so it is asked ever less often.
constexpr double kLeastPauseSeconds = 1, kMostPauseSeconds = 30;

std::string firstLineOf(const std::string& text) { return text.substr(0, text.find('\n')); }

/// The command, run without the user's variables whose names start so.
Message without(std::string_view start, const Message& command) {
  Message words = {"env"};
  for (char** ours = environ; *ours; ++ours)
    if (const std::string setting = *ours; setting.starts_with(start))
      words.insert(words.end(), {"-u", setting.substr(0, setting.find('='))});
  return words.size() == 1 ? command : joined(words, command);
}

class SlurmAllocation : public Allocation {
 public:
  SlurmAllocation(int nodes, std::vector<std::string> flags, double seconds)
      : nodes_(nodes),
        flags_(std::move(flags)),
        minutes_(std::ceil(seconds / 60) + kSpareMinutes) {}

  ~SlurmAllocation() override {
    try {
      if (!job_.empty())
        run({.words = without("SCANCEL_", onCluster({"scancel", job_})), .capture = true});
    } catch (const InputError&) {
      return;  // The agents end when their folder is gone.
    }
  }

  std::vector<std::unique_ptr<Wire>> start() override {
    const fs::path& folder = folder_.emplace(".").path();
    std::vector<std::unique_ptr<Wire>> wires;
    for (int node = 0; node < nodes_; ++node) {
      const std::string stem = folder / std::to_string(node);
      for (const char* ending : {kRequestsEnding, kAnswersEnding}) writeFile(stem + ending, "");
      wires.push_back(std::make_unique<FileWire>(stem + kAnswersEnding, stem + kRequestsEnding));
    }
    writeFile(folder / "job", fmt::format("#!/bin/sh\nstem={1}/\"$SLURM_ARRAY_TASK_ID\"\n"
                                          "exec {0} node-agent \"$stem\" >> \"$stem.log\" 2>&1\n",
                                          shellWord(fs::read_symlink("/proc/self/exe").string()),
                                          shellWord(folder.string())));
    submit(folder);
    return wires;
  }

  std::string nameOf(size_t node) const override { return fmt::format("job {}_{}", job_, node); }

  std::string lastWordsOf(size_t node) const override {
    return folder_ ? lastLineOf(folder_->path() / fmt::format("{}.log", node)) : "";
  }

  std::optional<std::string> awaited() override {
    if (now() < nextQuestion_) return state_;
    pause_ = std::min(1.5 * pause_, kMostPauseSeconds);
    nextQuestion_ = now() + pause_;
    // The variables of squeue and scancel are filters, which could hide the job.
    const Message question = {"squeue", "--noheader", "--format=%T, %r", "--jobs=" + job_};
    Outcome queue = run(
        {.words = without("SQUEUE_", onCluster(question)), .capture = true, .timeoutSeconds = 60});
    if (queue.output.starts_with("CLUSTER: ")) queue.output.erase(0, queue.output.find('\n') + 1);
    // Any other failure is that of a controller that is busy.
    if (queue.status == 0 ? queue.output.empty()
                          : queue.errors.find("Invalid job id") != std::string::npos)
      state_.reset();
    else if (queue.status == 0)
      state_ = fmt::format("job {} ({})", job_, firstLineOf(queue.output));
    return state_;
  }

  // Each copy has a new name, which no node can have an old file cached under.
  fs::path share(const fs::path& file) override {
    std::error_code failure;
    fs::remove(shared_, failure);
    shared_ = folder_.value().path() / fmt::format("{}.capture", ++copies_);
    if (!fs::copy_file(file, shared_, failure))
      throw InputError(fmt::format("cannot write {}: {}", shared_.string(), failure.message()));
    return shared_;
  }

 private:
  /// On any other cluster, the job's number is that of another job.
  Message onCluster(Message command) const {
    if (!cluster_.empty()) command.insert(command.begin() + 1, "--clusters=" + cluster_);
    return command;
  }

  void submit(const fs::path& folder) {
    // Of two settings sbatch takes the last. A node that is shared would spoil the times.
    const Message usual = {"sbatch", "--job-name=loopwright", "--nodes=1", "--exclusive",
                           fmt::format("--time={:.0f}", minutes_)};
    // Slurm adds its own last words to the log, but takes the folder's path for a pattern too.
    const bool isPattern = folder.native().find_first_of("%\\") != std::string::npos;
    const std::string log = isPattern ? "/dev/null" : "%a.log";
    const Message needed = {"--parsable",
                            "--no-requeue",
                            fmt::format("--array=0-{}", nodes_ - 1),
                            "--chdir=" + folder.string(),
                            "--output=" + log,
                            "--error=" + log,
                            folder / "job"};
    const Outcome outcome = run(
        {.words = without("SBATCH_WAIT=", joined(joined(usual, flags_), needed)), .capture = true});
    if (outcome.status != 0)
      throw InputError("Slurm refused the job: " + firstLineOf(outcome.errors));
    // A site's wrapper may print more before it.
    const std::string lines =
        "\n" + outcome.output.substr(0, outcome.output.find_last_not_of('\n') + 1);
    const std::string last = lines.substr(lines.rfind('\n') + 1);
    job_ = last.substr(0, last.find_first_not_of("0123456789"));
    if (job_.empty()) throw InputError("sbatch named no job: " + last);
    if (last.starts_with(job_ + ";")) cluster_ = last.substr(job_.size() + 1);
    state_ = "job " + job_;
    nextQuestion_ = now() + pause_;
  }

  int nodes_;
  std::vector<std::string> flags_;
  double minutes_;
  std::optional<TemporaryFolder> folder_;
  std::string job_, cluster_;
  std::optional<std::string> state_;
  double pause_ = kLeastPauseSeconds, nextQuestion_ = 0;
  fs::path shared_;
  int copies_ = 0;
};

}  // namespace

std::unique_ptr<Allocation> allocateBySlurm(int nodes, std::vector<std::string> flags,
                                            double seconds) {
  return std::make_unique<SlurmAllocation>(nodes, std::move(flags), seconds);
}

}  // namespace lw
