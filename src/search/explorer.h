#pragma once

#include <functional>
#include <map>
#include <optional>
#include <random>
#include <set>
#include <vector>

#include "plan/space.h"

namespace lw {

/// A point of a space, as far as a search cares.
struct Proposal {
  Decisions decisions;
  Script script;
  std::vector<Knob> knobs;
  double estimatedSeconds = 1;
};

/// Has no answer for decisions that lead to no script.
using Resolver = std::function<std::optional<Proposal>(const Decisions&)>;

/// A point that has been timed.
struct Leader {
  const Proposal* point;
  double seconds;
};

/// Chooses what to try next: a leader with one or two knobs turned. Short moves come first, then
/// those that the cost model likes, or that paid off when made from another point.
class Explorer {
 public:
  Explorer(Resolver resolve, uint64_t seed) : resolve_(std::move(resolve)), random_(seed) {}

  /// Keeps a script from being proposed.
  void exclude(const Script& script) { tried_.insert(script); }

  /// A script that has not been proposed before. `leaders` come fastest first. Gives up when no
  /// move is left, or as soon as `keepGoing` says no.
  std::optional<Proposal> propose(const std::vector<Leader>& leaders,
                                  const std::function<bool()>& keepGoing);

  /// Reports the time of a script that was proposed.
  void learn(const Script& script, double seconds);

 private:
  using Setting = std::pair<std::string, int64_t>;

  struct Move {
    Leader from;
    std::vector<Setting> settings;
    double cost = 0;  ///< A guess at the logarithm of its time over the best, plus a doubt.
    bool estimated = false;
  };

  struct Origin {
    std::vector<Setting> settings;
    double seconds = 0;
  };

  std::vector<Move> movesFrom(const Leader& leader, double handicap);

  Resolver resolve_;
  std::mt19937_64 random_;
  std::map<Decisions, std::optional<Proposal>> resolved_;
  std::set<Script> tried_;
  std::map<Script, Origin> origins_;
  std::map<Setting, double> effects_;  ///< On the logarithm of the time.
};

}  // namespace lw
