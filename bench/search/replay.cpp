#include "replay.h"

#include <algorithm>

#include "search/strategy.h"

namespace lw {
namespace {

struct RecordedReferee : Referee {
  RecordedReferee(const Recording& recording, uint64_t seed) : recording(recording), random(seed) {}

  void prepare(const std::vector<Script>& /*scripts*/) override {}
  Trial confirm(const Script& /*script*/) override { return {}; }

  Trial time(const Script& script, double limitSeconds) override {
    if (script.empty()) return {Trial::Verdict::TooSlow};
    const int point = pointOf(script);
    if (std::ranges::count(tried, point) == 0) tried.push_back(point);
    const std::vector<double>& times = recording.times.at(point);
    const double seconds = times[random() % times.size()];
    return {std::isfinite(seconds) && seconds <= limitSeconds ? Trial::Verdict::Passed
                                                              : Trial::Verdict::TooSlow,
            seconds};
  }

  const Recording& recording;
  std::mt19937_64 random;
  std::vector<int> tried;
};

Decisions randomDecisions(const DecisionTree& tree, std::mt19937_64& random) {
  if (tree.children.empty()) return {};
  const int64_t option = tree.knob.options[random() % tree.knob.options.size()];
  Decisions decisions = randomDecisions(tree.children.at(option), random);
  decisions[tree.knob.name] = option;
  return decisions;
}

}  // namespace

std::vector<int> replaySearch(const Recording& recording, const LearnerMaker& makeLearner,
                              uint64_t seed, size_t trials, bool isCold) {
  RecordedReferee referee(recording, seed);
  search({.resolve = [&](const Decisions& decisions) { return recording.resolve(decisions); },
          .modelPick = recording.resolve(isCold ? randomDecisions(recording.tree, referee.random)
                                                : Decisions()),
          .builtForSeconds = 1,
          .seed = seed,
          .secondsLeft = [&] { return referee.tried.size() < trials ? 1e3 : -1; },
          .makeLearner = makeLearner},
         referee);
  referee.tried.resize(std::min(referee.tried.size(), trials));
  return referee.tried;
}

}  // namespace lw
