#pragma once

#include <deque>
#include <map>
#include <random>
#include <set>

#include "search/learner.h"
#include "search/moves.h"
#include "store/trial_record.h"

namespace lw {

/// Chooses what to try next: of the moves around the fastest points, the one from which a learned
/// model expects the most.
class Explorer {
 public:
  Explorer(Resolver resolve, const Proposal& untuned, const LearnerMaker& makeLearner,
           uint64_t seed);

  /// Takes the trials of another call as a first guess. Its best points are proposed first.
  void hear(const std::vector<TrialRecord>& hearsay);

  /// Keeps a script from being proposed. Until it has a time, it keeps proposals at a distance.
  void enter(const Proposal& point);

  /// Sets the time of a script that was entered or proposed; infinite for one that failed.
  void learn(const Script& script, double seconds);

  /// Enters a trial of an earlier search, with its time as it would be now.
  void remember(const TrialRecord& record, double seconds);

  /// Enters and returns a new point. Gives up when no move is left, or as soon as `keepGoing` says
  /// no.
  std::optional<Proposal> propose(const std::function<bool()>& keepGoing);

 private:
  struct Known {
    Decisions decisions;
    Traits traits;
    std::optional<double> seconds;
  };

  const std::optional<Proposal>& resolved(const Decisions& decisions);
  Traits traitsOf(Decisions settings, double estimatedSeconds) const;
  /// Those that have knobs, fastest first.
  std::vector<const Known*> ranking() const;
  void train(const std::vector<const Known*>& ranking);
  std::optional<Proposal> bestMove(const std::vector<const Proposal*>& leaders,
                                   const std::function<bool()>& keepGoing);

  Resolver resolve_;
  std::unique_ptr<Learner> learner_, hearsay_;
  bool hasHearsay_ = false;
  std::mt19937_64 random_;
  std::map<Decisions, std::optional<Proposal>> resolved_;
  std::map<Script, Known> known_;
  std::set<Decisions> knownSettings_;
  std::deque<Decisions> suggestions_;
};

}  // namespace lw
