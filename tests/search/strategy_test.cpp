#include "search/strategy.h"

#include <gmock/gmock.h>

#include "search/budget.h"

namespace lw {
namespace {

using testing::DoubleEq;
using testing::ElementsAre;
using Verdict = Trial::Verdict;

Script scriptAt(int64_t x, int64_t y) { return {{"at", {std::to_string(x), std::to_string(y)}}}; }

/// Two knobs of nine options, both seeded at 2.
std::optional<Proposal> resolve(const Decisions& decisions) {
  Proposal point{decisions};
  for (const char* name : {"x", "y"})
    point.knobs.push_back(
        {name, {0, 1, 2, 3, 4, 5, 6, 7, 8}, decisions.contains(name) ? decisions.at(name) : 2});
  point.script = scriptAt(point.knobs[0].chosen, point.knobs[1].chosen);
  return point;
}

/// A machine with a clock of its own, on which scripts get slower away from (5, 6).
struct Strategy : testing::Test, Referee {
  double slope = 0.1, noise = 0, original = 10, lateSlowdown = 1;
  double clock = 0, budget = 30;
  std::map<Script, Verdict> faults, hiddenFaults;
  std::set<Script> prepared;
  std::vector<Script> dropped;
  std::optional<Script> built;
  std::mt19937 random;

  void prepare(const std::vector<Script>& scripts) override {
    for (const Script& script : scripts) clock += prepared.insert(script).second ? 0.3 : 0;
  }

  Trial time(const Script& script, double limit) override {
    EXPECT_TRUE(script.empty() || prepared.contains(script));
    clock += 0.1;
    if (faults.contains(script)) return {faults[script]};
    double seconds = original;
    if (!script.empty())
      seconds = 1 + slope * (std::abs(std::stoi(script[0].arguments[0]) - 5) +
                             std::abs(std::stoi(script[0].arguments[1]) - 6));
    seconds *= 1 + noise * std::pow(std::uniform_real_distribution()(random), 3);
    if (clock > 0.7 * budget) seconds *= lateSlowdown;
    return {seconds > limit ? Verdict::TooSlow : Verdict::Passed, seconds};
  }

  Trial confirm(const Script& script) override {
    return {hiddenFaults.contains(script) ? hiddenFaults[script] : Verdict::Passed};
  }

  Standing run(const std::optional<Script>& existing = {}, uint64_t seed = 1) {
    clock = 0;
    prepared.clear();
    return search({.resolve = resolve,
                   .modelPick = *resolve({}),
                   .existing = existing,
                   .built = built,
                   .originalSeconds = original,
                   .seed = seed,
                   .secondsLeft = [this] { return budget - clock; },
                   .onDrop = [this](const Script& s, const Trial&) { dropped.push_back(s); }},
                  *this);
  }
};

TEST_F(Strategy, FindsTheBestWithinTheBudget) {
  const Standing result = run();
  EXPECT_EQ(result.best, scriptAt(5, 6));
  EXPECT_DOUBLE_EQ(result.modelSeconds, 1.7);
  EXPECT_LE(clock, 1.1 * budget);
}

TEST_F(Strategy, ComesCloseOnANoisyMachine) {
  noise = 0.5;
  int close = 0;
  for (uint64_t seed = 0; seed < 20; ++seed) close += run({}, seed).bestSeconds < 1.15;
  EXPECT_GE(close, 18);
}

TEST_F(Strategy, NoiseAloneSeldomUnseatsTheModel) {
  noise = 0.5;
  slope = 0;
  int kept = 0;
  for (uint64_t seed = 0; seed < 20; ++seed) kept += run({}, seed).best == scriptAt(2, 2);
  EXPECT_GE(kept, 16);
}

TEST_F(Strategy, AMachineThatSlowsDownDoesNotMakeTheWinnerLookLikeALoss) {
  slope = 0.2;
  lateSlowdown = 2.5;
  const Standing result = run();
  EXPECT_DOUBLE_EQ(result.modelSeconds, 2.4);
  EXPECT_DOUBLE_EQ(result.bestSeconds, 1);
}

TEST_F(Strategy, TuningAgainNeverLoses) {
  budget = 3;
  EXPECT_EQ(run(scriptAt(5, 6)).best, scriptAt(5, 6));
  EXPECT_NE(run(scriptAt(0, 0)).best, scriptAt(0, 0));
}

TEST_F(Strategy, NeverLosesToTheUntunedBuild) {
  budget = 3;
  EXPECT_NE(run().best, scriptAt(5, 6));
  built = scriptAt(5, 6);
  EXPECT_EQ(run().best, built);
}

TEST_F(Strategy, TheOriginalStaysWhereItWins) {
  original = 0.9;
  EXPECT_EQ(run().best, Script());
}

TEST_F(Strategy, FaultyScriptsAreReportedAndNeverWin) {
  faults[scriptAt(2, 2)] = Verdict::Crashed;
  hiddenFaults[scriptAt(5, 6)] = Verdict::Wrong;
  const Standing result = run();
  EXPECT_DOUBLE_EQ(result.bestSeconds, 1.1);
  EXPECT_THAT(dropped, ElementsAre(scriptAt(2, 2), scriptAt(5, 6)));
}

TEST_F(Strategy, NothingWinsIfTheModelsPickCouldNotFinish) {
  faults[scriptAt(2, 2)] = Verdict::Unfinished;
  EXPECT_EQ(run().best, std::nullopt);
  EXPECT_TRUE(dropped.empty());
}

TEST_F(Strategy, WithNoTimeTheModelsPickIsStillTimed) {
  budget = 0;
  EXPECT_EQ(run().best, scriptAt(2, 2));
}

TEST_F(Strategy, EndsEarlyWhenNoMoveIsLeft) {
  budget = 1000;
  EXPECT_EQ(run().best, scriptAt(5, 6));
  EXPECT_LT(clock, 100);
}

TEST(Budget, GoesByHotness) {
  EXPECT_THAT(shareBudget(44, {1, 3}), ElementsAre(DoubleEq(12), DoubleEq(32)));
  EXPECT_THAT(shareBudget(60, {0.001, 5}), ElementsAre(0, 60));
  EXPECT_THAT(shareBudget(1, {2, 3}), ElementsAre(0, 1));
  EXPECT_THAT(shareBudget(5, {0}), ElementsAre(5));
}

}  // namespace
}  // namespace lw
