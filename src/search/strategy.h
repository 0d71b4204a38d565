#pragma once

#include <cmath>
#include <functional>
#include <optional>

#include "measure/referee.h"
#include "search/explorer.h"

namespace lw {

/// How a search stands, or how it ended.
struct Standing {
  /// Empty for the loop as written. Absent if the search ended before it could compare anything.
  std::optional<Script> best;
  double bestSeconds = INFINITY, modelSeconds = INFINITY, originalSeconds = INFINITY;
  bool originalRetimed = false;
  int tried = 0, dropped = 0;
  int disturbed = 0;   ///< Of those tried; see Trial.
  int remembered = 0;  ///< Results that were known, and so not tried.
};

struct SearchProblem {
  Resolver resolve;
  Proposal modelPick;
  std::optional<Script> existing;  ///< What the schedules file holds now.
  std::optional<Script> built;     ///< What a build picks with no entry.
  double originalSeconds = INFINITY;
  double builtForSeconds = 0;  ///< What building the model's pick took, if that is done already.
  uint64_t seed = 1;
  /// How many scripts are built between two spells of timing.
  std::function<int()> batchSize = [] { return 4; };
  /// Negative once the user has interrupted.
  std::function<double()> secondsLeft;
  std::function<void(const Standing&)> onProgress = [](const Standing&) {};
  std::function<void(const Script&, const Trial&)> onDrop = [](const Script&, const Trial&) {};

  std::vector<TrialRecord> results;  ///< Of this very call. Only their leaders are timed again.
  std::vector<TrialRecord> hearsay;  ///< Of a similar one.
  /// Hears of each point when it is first timed, and of its time.
  std::function<void(const TrialRecord&, double)> onTrial = [](const TrialRecord&, double) {};
  LearnerMaker makeLearner = makeGaussianProcess;
};

/// Times the model's pick, then what the explorer proposes, then an interleaved final. The existing
/// script, the model's pick and the loop as written, in that order, give way only to a real gain.
Standing search(const SearchProblem& problem, Referee& referee);

}  // namespace lw
