#include "search/explorer.h"

#include <gmock/gmock.h>

namespace lw {
namespace {

constexpr std::array kKnobs = {"S0.a", "S0.b", "S0.c", "S1.a", "S1.b", "S1.c"};

/// Two nests with three knobs of six options each. The second takes nearly all the time.
std::optional<Proposal> resolve(const Decisions& decisions) {
  Proposal point{
      .decisions = decisions, .script = {{"at"}}, .shares = {{"S0", 0.01}, {"S1", 0.99}}};
  for (const char* name : kKnobs) {
    point.knobs.push_back(
        {name, {1, 2, 4, 8, 16, 32}, decisions.contains(name) ? decisions.at(name) : 2});
    point.script[0].arguments.push_back(std::to_string(point.knobs.back().chosen));
  }
  return point;
}

/// The best is 1, where each knob of the second nest is 16.
double secondsAt(const Proposal& point) {
  double seconds = 1;
  for (const Knob& knob : point.knobs)
    if (knob.name.starts_with("S1")) seconds += 0.2 * std::abs(std::log2(knob.chosen) - 4);
  return seconds;
}

/// The trials up to and including the best point.
std::vector<TrialRecord> explore(uint64_t seed, const std::vector<TrialRecord>& hearsay = {}) {
  std::optional<Proposal> point = resolve({});
  const double untuned = secondsAt(*point);
  Explorer explorer(resolve, *point, makeGaussianProcess, seed);
  explorer.hear(hearsay);
  explorer.enter(*point);
  std::vector<TrialRecord> trials;
  for (; point && trials.size() < 60; point = explorer.propose([] { return true; })) {
    trials.push_back(
        {point->script, point->decisions, point->settings(), 1, secondsAt(*point) / untuned});
    if (secondsAt(*point) == 1) break;
    explorer.learn(point->script, secondsAt(*point));
  }
  return trials;
}

// One point in 216 is a best one.
TEST(Explorer, LearnsItsWayToTheBestInAFewTrials) {
  for (uint64_t seed = 1; seed <= 5; ++seed) EXPECT_LE(explore(seed).size(), 30U);
}

TEST(Explorer, BeginsWithSingleTurnsThatTheModelDoesNotCondemn) {
  const Resolver estimating = [](const Decisions& decisions) {
    std::optional<Proposal> point = resolve(decisions);
    point->estimatedSeconds = point->settings().at("S1.a") == 2 ? 1 : 2;
    return point;
  };
  const Proposal untuned = *estimating({});
  for (uint64_t seed = 1; seed <= 5; ++seed) {
    Explorer explorer(estimating, untuned, makeGaussianProcess, seed);
    explorer.enter(untuned);
    explorer.learn(untuned.script, 1);
    for (int trial = 0; trial < 2; ++trial) {
      const std::optional<Proposal> point = explorer.propose([] { return true; });
      ASSERT_TRUE(point);
      EXPECT_EQ(point->estimatedSeconds, 1);
      EXPECT_EQ(point->decisions.size(), 1U);
    }
  }
}

TEST(Explorer, StartsFromWhatASimilarCallFound) { EXPECT_EQ(explore(2, explore(1)).size(), 2U); }

TEST(Explorer, OvercomesHearsayThatIsWrong) {
  std::vector<TrialRecord> hearsay = explore(1);
  for (TrialRecord& record : hearsay) record.ratio = 0.5 / record.ratio;
  EXPECT_LT(explore(2, hearsay).size(), 60U);
}

}  // namespace
}  // namespace lw
