#include "recover/recover.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <random>

#include "schedule/apply.h"
#include "schedule/primitives.h"
#include "schedule/sum_text.h"
#include "schedule/times.h"

namespace lw {
namespace {

using testing::ElementsAre;

/// Each statement is given by the letters of its loops; a capital starts a new loop.
Schedule nest(const std::vector<std::string>& statements) {
  Model model{.parameters = {"m", "n"}};
  std::vector<int> open;
  int loops = 0;
  for (const std::string& letters : statements) {
    Statement& statement = model.statements.emplace_back();
    open.resize(letters.size());
    for (size_t d = 0; d < letters.size(); ++d) {
      if (std::isupper(letters[d])) open[d] = ++loops;
      statement.iterators.emplace_back(1, std::tolower(letters[d]));
    }
    statement.loops = open;
  }
  nameStatements(model);
  return sourceOrder(std::make_shared<const Model>(std::move(model)));
}

Schedule scheduledAt(const Schedule& source, const std::vector<std::string>& texts) {
  std::vector<Time> times;
  Quotients quotients;
  for (const std::string& text : texts) {
    const Statement& statement = source.model->statements[times.size()];
    Time& time = times.emplace_back();
    std::istringstream words(text);
    for (std::string word; words >> word;)
      time.rows.push_back(parseSum(word, {*source.model, &statement, &quotients}));
  }
  return scheduleFromTimes(source.model, times, quotients);
}

std::vector<std::string> textOf(const Schedule& schedule) {
  std::vector<std::string> texts;
  Quotients quotients;
  for (const Time& time : timesOf(schedule, quotients)) {
    std::string& text = texts.emplace_back();
    for (const Affine& row : time.rows) text += (text.empty() ? "" : " ") + wordFor(row);
  }
  return texts;
}

std::string recovered(const std::vector<std::string>& loops, const std::vector<std::string>& times,
                      const RecoveryOptions& options = {}) {
  const Schedule source = nest(loops);
  return toString(recoverScript(source, scheduledAt(source, times), options));
}

TEST(Normalisation, GivesFigure2OfThePaper) {
  const Schedule source = nest({"IJK", "IJK", "IJK", "IJK", "IK"});
  EXPECT_THAT(textOf(scheduledAt(source, {"5 i j 1 0 0 k", "5 i j 1 1 0 k", "5 -i j 1 1 0 k",
                                          "5 i j 0 0 0 k", "5 i 0 0 0 0 k"})),
              ElementsAre("0 i 0 j 1 k 0", "0 i 0 j 2 k 0", "0 -i 0 j 2 k 1", "0 i 0 j 0 k 0",
                          "0 i 0 0 0 k 1"));
}

TEST(Normalisation, BreaksTiesByStatementAndThenByIterator) {
  EXPECT_THAT(textOf(scheduledAt(nest({"IJ", "IJ"}), {"j", "i+j"})),
              ElementsAre("0 j 0 i 0", "0 i+j 1 i 0"));
}

TEST(Recovery, FindsASkewThatChangesNoOrder) {
  EXPECT_EQ(recovered({"TIJ"}, {"t t+i 2*t+i+j"}), "skew S0 i t\nskew S0 j t\nskew S0 j i\n");
}

TEST(Recovery, SharesStepsAmongStatements) {
  EXPECT_EQ(recovered({"TI", "tI"}, {"t 2*t+i 0", "t 2*t+i+1 1"}),
            "skew {S0,S1} i t 2\nshift S1 i 1\nfuse S0 i\n");
  EXPECT_EQ(recovered({"TI", "tI"}, {"t 2*t+i 0", "t 2*t+i+1 1"}, {AlphaPriority::Schedule}),
            "skew S0 i t 2\nshift S1 i 1\nskew S1 i t 2\nfuse S0 i\n");
}

TEST(Recovery, NamesLoopsAndStatements) {
  EXPECT_EQ(recovered({"IJ", "ijK"}, {"0 i j", "1 i k j"}), "split S1 i\ninterchange S1 k j\n");
  EXPECT_EQ(recovered({"I", "i", "i"}, {"i 2", "i 1", "i 0"}), "reorder S2 S0\n");
  EXPECT_EQ(recovered({"", "I"}, {"n", "i"}), "embed S0\nshift S0 i n\nfuse S0 i\n");
}

TEST(Recovery, FindsTilesAndWavefronts) {
  EXPECT_EQ(recovered({"IJ"}, {"floor(i/4) floor(j/8) i j"}), "tile S0 i 4\ntile S0 j 8 at i\n");
  EXPECT_EQ(recovered({"I"}, {"floor(i/32) floor(i/4) i"}), "tile S0 i 32 4\n");
  EXPECT_EQ(recovered({"TI"}, {"floor(t/8)+floor((t+i)/8) floor((t+i)/8) t t+i"}),
            "skew S0 i t\ntile S0 t 8\ntile S0 i 8 at t\nskew S0 t/8 i/8\n");
}

TEST(Recovery, FindsDiamondTiles) {
  const std::vector<std::string> times = {"floor((t-i)/8) floor((t+i)/8) t t+i"};
  const std::string script = recovered({"TI"}, times, {.prefersTiles = true});
  EXPECT_THAT(script, testing::HasSubstr("tile"));
  EXPECT_THAT(script, testing::Not(testing::HasSubstr("floor")));
}

TEST(Recovery, TargetingDecidesHowMuchMovesAtOnce) {
  const auto lengthWith = [](BetaTargeting targeting) {
    return std::ranges::count(
        recovered({"", "", "", "", ""}, {"4", "2", "3", "0", "1"},
                  {.strategy = BetaStrategy::Isolate, .targeting = targeting}),
        '\n');
  };
  EXPECT_EQ(lengthWith(BetaTargeting::Statement), 4);
  EXPECT_EQ(lengthWith(BetaTargeting::Segment), 2);
  EXPECT_EQ(lengthWith(BetaTargeting::Group), 1);
}

class Dice {
 public:
  explicit Dice(int seed) : random_(seed) {}

  Schedule randomNest(size_t statements) {
    std::vector<std::string> loops;
    for (size_t depth = 0; loops.size() < statements;) {
      const size_t shared = below(depth + 1);
      depth = std::max(shared, below(4));
      loops.push_back(std::string("ijk").substr(0, shared) +
                      std::string("IJK").substr(shared, depth - shared));
    }
    return nest(loops);
  }

  /// Takes that many steps, and returns them.
  Script scramble(Schedule& schedule, size_t length) {
    Script script;
    while (script.size() < length) {
      const Step step = randomStep(schedule);
      try {
        schedule = applySteps(schedule, {step});
        script.push_back(step);
      } catch (const ScriptError&) {
        continue;
      }
    }
    return script;
  }

  size_t below(size_t limit) { return random_() % limit; }

 private:
  template <class T>
  T oneOf(const std::vector<T>& choices) {
    return choices[below(choices.size())];
  }

  Step randomStep(const Schedule& schedule) {
    const size_t s = below(schedule.model->statements.size());
    const std::string name = schedule.model->statements[s].name,
                      other = oneOf(schedule.model->statements).name;
    const size_t depth = std::max<size_t>(1, loopsAround(schedule, s).size());
    const std::string a = std::to_string(1 + below(depth)), b = std::to_string(1 + below(depth));
    const auto some =
        oneOf<std::string>({name, name, "{" + name + "}", "{" + name + "," + other + "}"});
    const auto factor = oneOf<std::string>({"1", "2", "-1", "-3"}),
               size = oneOf<std::string>({"2", "3", "8"});
    return oneOf<Step>({{"skew", {some, a, b, factor}},
                        {"shift", {some, a, oneOf<std::string>({"1", "-3", "n", "2-m"})}},
                        {"reverse", {some, a}},
                        {"grain", {some, a, "5"}},
                        {"densify", {some, a, "5"}},
                        {"reshape", {some, a, oneOf<std::string>({"i", "j", "k"}), factor}},
                        {"interchange", {some, a, b}},
                        {"reorder", {name, other}},
                        {"split", {name, a}},
                        {"fuse", {name, a}},
                        {"embed", {some}},
                        {"unembed", {some}},
                        {"stripmine", {some, a, size}},
                        {"tile", {name, a, size, "at", b}},
                        {"linearize", {some, a}}});
  }

  std::mt19937 random_;
};

std::vector<RecoveryOptions> allOptions() {
  using enum BetaStrategy;
  std::vector<RecoveryOptions> all = {{}};
  for (const auto priority : {AlphaPriority::Schedule, AlphaPriority::Primitive})
    for (const auto strategy : {MaxFuse, MaxSplit, Isolate})
      for (const auto targeting :
           {BetaTargeting::Statement, BetaTargeting::Segment, BetaTargeting::Group})
        all.push_back({priority, strategy, targeting});
  return all;
}

int seedsOr(int usual) {
  const char* count = std::getenv("LOOPWRIGHT_TEST_RECOVERIES");
  return count ? std::stoi(count) : usual;
}

TEST(Recovery, ReplayGivesTheTargetsRelationsUnderAllOptions) {
  for (int seed = 0; seed < seedsOr(200); ++seed) {
    Dice dice(seed);
    Schedule source = dice.randomNest(1 + dice.below(6));
    const Script before = dice.scramble(source, seed % 3 == 0 ? dice.below(5) : 0);
    Schedule target = source;
    const Script script = dice.scramble(target, 1 + dice.below(12));
    Quotients quotients;
    const std::vector<Time> times = timesOf(target, quotients);
    target = scheduleFromTimes(target.model, times, quotients);
    SCOPED_TRACE(fmt::format("seed {}\n{}then\n{}", seed, toString(before), toString(script)));
    for (const RecoveryOptions& options : allOptions()) {
      const std::string text = toString(recoverScript(source, target, options));
      ASSERT_EQ(textOf(applySteps(source, parseScript(text))), textOf(target)) << text;
    }
  }
}

TEST(Recovery, IsSeldomLongerThanTheScriptThatMadeTheTarget) {
  const int seeds = seedsOr(1000);
  int longer = 0;
  std::string cases;
  for (int seed = 0; seed < seeds; ++seed) {
    Dice dice(seed);
    const Schedule source = dice.randomNest(1 + dice.below(3));
    Schedule target = source;
    const Script script = dice.scramble(target, 1 + dice.below(5));
    const Script found = recoverScript(source, target);
    if (found.size() <= script.size()) continue;
    ++longer;
    cases += fmt::format("{}\n{}but found\n{}\n", fmt::join(textOf(source), "; "), toString(script),
                         toString(found));
  }
  EXPECT_LE(longer, seeds / 25) << cases;
}

}  // namespace
}  // namespace lw
