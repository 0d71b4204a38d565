#pragma once

#include <cmath>
#include <functional>
#include <map>
#include <memory>
#include <optional>

#include "measure/builder.h"
#include "measure/library.h"
#include "measure/referee.h"
#include "measure/worker.h"
#include "support/files.h"

namespace lw {

struct ReplaySetup {
  std::shared_ptr<const Model> model;
  Toolchain toolchain;
  Capture capture;
  /// Throws ScriptError or Refusal if the script has no kernel in that mode.
  std::function<KernelSource(const Script&, FpMode)> printKernel;
  Script firstScript;  ///< Is built beside the loop as written.
  std::vector<std::string> workerCommand;
  int threads = 1;
  int jobs = 1;
  double deadline = INFINITY;  ///< By now().
  /// The part of the call that a trial had better run; see shortenCapture().
  double fraction = 1;
  std::filesystem::path libraries;  ///< A folder that keeps them, if they are to be kept.
  /// Hears what limits the checks.
  std::function<void(const std::string&)> note = [](const std::string&) {};
};

/// Judges scripts on this machine, by replaying a captured call and small made-up ones.
class ReplayReferee : public CallReferee {
 public:
  /// Runs the loop as written, if it takes less than `allowanceSeconds`. If it takes more, the
  /// first script that agrees with the interpreter on small calls stands in as the reference.
  /// Throws InputError if the loop cannot be built or replayed.
  ReplayReferee(ReplaySetup setup, double allowanceSeconds);

  Baseline baseline() const override;

  void expect(const Script& script) override;
  void prepare(const std::vector<Script>& scripts) override;
  Trial time(const Script& script, double limitSeconds) override;
  Trial confirm(const Script& script) override;

 private:
  using Path = std::filesystem::path;

  /// A call with known outputs.
  struct Sample {
    Capture capture;
    Path reference;  ///< The library that gave them; empty for the interpreter.
    Path expected;
    std::optional<bool> illConditioned;
    std::optional<Path> strictlyExpected;  ///< Without contraction; empty if out of reach.
  };

  struct Candidate {
    LibraryBuilder::Build build;
    int team = 0;
    size_t codeBytes = 0;
    std::optional<Trial> confirmation;
    bool inexact = false;  ///< On the captured call, which is then ill-conditioned.
  };

  Path newPath(const char* extension);
  double secondsLeft(double atLeast) const;
  double epsilon() const;
  /// The script's kernel with no freedom in rounding; an empty path if there is none.
  Path buildStrictly(const Script& script);
  KernelSource kernelAsWritten() const;
  std::optional<Capture> smallerCall(double work, uint64_t seed);
  void startBuilding(const Script& script, bool isGuess);
  void shortenCall();
  void timeOriginal(double allowanceSeconds);
  std::optional<Sample> smallSample(size_t number);
  void makeSmallSamples();
  bool isIllConditioned(Sample& sample);
  Trial replay(const Candidate& candidate, Sample& sample, ReplayJob job);
  Trial checkStrictly(const Path& strictLibrary, Sample& sample);

  ReplaySetup setup_;
  TemporaryFolder folder_;
  int files_ = 0;
  LibraryBuilder builder_;
  Baseline baseline_;
  double scale_ = 1;      ///< The work of the whole call over that of the one that is run.
  double leastDeadline_;  ///< For the first builds.
  Workers workers_;
  Path asWritten_;
  OriginalTime original_;  ///< Of the call that is run.
  Sample captured_;
  std::vector<Sample> small_;
  std::map<Script, Candidate> candidates_;
};

}  // namespace lw
