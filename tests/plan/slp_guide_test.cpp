#include "plan/polyhedral/slp_guide.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "common/nests.h"
#include "plan/normal_form.h"
#include "plan/polyhedral/row_problem.h"
#include "plan/polyhedral/slp_sizes.h"
#include "schedule/legality.h"

namespace lw {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::Pair;

const std::string kRows = "for (int i = 0; i < n; i++) ";
const std::string kSquare = kRows + "for (int j = 0; j < n; j++) ";
const std::string kTrisolv = kRows + R"({
    x[i] = y[i];
    for (int j = 0; j < i; j++) x[i] -= A[i][j] * x[j];
    x[i] = x[i] / A[i][i];
  })";
const std::string kSeidel = R"(
  for (int r = 0; r < m; r++)
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++)
        A[i][j] = (A[i - 1][j - 1] + A[i - 1][j] + A[i - 1][j + 1] + A[i][j - 1] + A[i][j] +
                   A[i][j + 1] + A[i + 1][j - 1] + A[i + 1][j] + A[i + 1][j + 1]) / 9;)";

Schedule startOf(const std::string& loops, FpMode fp = FpMode::Reorder) {
  return normalise(regionOf(loops), fp).schedule;
}

SlpSurvey surveyOf(const std::string& loops, const SlpOptions& options = {},
                   const std::string& target = "avx2") {
  return surveyBySlp(startOf(loops), Target::named(target), options);
}

/// Each statement's vector iterator, or "-".
std::string choicesIn(const SlpSurvey& survey) {
  std::string text;
  for (const SlpAdvice& advice : survey.statements) text += advice.iterator.value_or("-");
  return text;
}

SlpOptions plainAt(int64_t size) {
  SlpOptions options = SlpOptions::plain();
  options.size = size;
  return options;
}

TEST(SlpGuide, CountsThePublishedIncrementsOfTrisolv) {
  const SlpSurvey survey = surveyOf(kTrisolv, plainAt(4));
  ASSERT_EQ(survey.statements.size(), 3);
  EXPECT_THAT(survey.statements[0].increments, ElementsAre(3));
  EXPECT_THAT(survey.statements[1].increments, ElementsAre(3, 0));
  EXPECT_THAT(survey.statements[2].increments, ElementsAre(0));
  const SchedulerOptions options = constraintsOf(survey);
  EXPECT_THAT(options.innermost, ElementsAre(Pair(0, Names{"i"}), Pair(1, Names{"i"})));
  EXPECT_THAT(options.apart, IsEmpty());
}

TEST(SlpGuide, TurnsTrisolvIntoThePublishedLoop) {
  const Schedule start = startOf(kTrisolv, FpMode::Strict);
  const auto found = scheduleAffinely(start, guideBySlp(start, Target::named("avx2"), plainAt(4)));
  ASSERT_TRUE(found);
  EXPECT_THAT(found->relaxed, IsEmpty());
  const Schedule schedule = scheduleFromTimes(start.model, found->times);
  EXPECT_THAT(faultsOf(schedule), IsEmpty());
  // S2 counts its i with the outer loop, and stands before the loop that updates the rest of x.
  EXPECT_EQ(toString(schedule), R"(for i
  S0: x[i] = y[i]
for j
  S2: x[i] = x[i] / A[i][i]
  for i
    S1: x[i] = x[i] - A[i][j] * x[j]
)");
  EXPECT_EQ(schedule.roots[1].rows, (LoopRows{{1, Affine::of("j")}, {2, Affine::of("i")}}));
}

TEST(SlpGuide, IsRelaxedOnSeidel) {
  const Schedule start = startOf(kSeidel);
  const SchedulerOptions options = guideBySlp(start, Target::named("avx2"), SlpOptions::plain());
  ASSERT_EQ(options.innermost.size(), 1);
  const auto found = scheduleAffinely(start, options);
  ASSERT_TRUE(found);
  EXPECT_THAT(found->relaxed, ElementsAre(0));
  EXPECT_EQ(found->times[0].rows, scheduleAffinely(start, {})->times[0].rows);
}

TEST(SlpGuide, CountsLoadsOperationsAndShuffles) {
  // Four packs of two loads, a sum and a store.
  EXPECT_EQ(surveyOf(kSquare + "C[i][j] = A[i][j] + B[i][j];", plainAt(4)).statements[0].nodes, 16);
  // A column takes four loads, four extracts and three merges.
  EXPECT_EQ(surveyOf(kSquare + "C[i][j] = A[i][j] + B[j][i];", plainAt(4)).statements[0].nodes, 56);
}

TEST(SlpGuide, PacksNoRecurrence) {
  const std::string loops = "for (int i = 1; i < n; i++) x[i] = x[i - 1] * y[i];";
  EXPECT_EQ(choicesIn(surveyOf(loops)), "-");
  EXPECT_EQ(choicesIn(surveyOf(loops, SlpOptions::plain())), "-");
}

TEST(SlpGuide, ChoosesTheContiguousIteratorOfAProduct) {
  const std::string loops = kSquare + "for (int k = 0; k < n; k++) C[j][i] += A[j][k] * B[k][i];";
  EXPECT_EQ(choicesIn(surveyOf(loops)), "i");
  EXPECT_EQ(choicesIn(surveyOf(loops, SlpOptions::plain())), "i");
}

TEST(SlpGuide, PrefersASumAlongARowToAWalkDownAColumn) {
  EXPECT_EQ(choicesIn(surveyOf(kTrisolv, SlpOptions::plain())), "ii-");
  EXPECT_EQ(choicesIn(surveyOf(kTrisolv)), "ij-");
  EXPECT_EQ(choicesIn(surveyBySlp(startOf(kTrisolv, FpMode::Strict), Target::named("avx2"))),
            "i--");
}

TEST(SlpGuide, FollowsTheWidthOfTheTarget) {
  const std::string loops = kRows + "for (int j = 0; j < 2; j++) A[j][i] = x[i + j] * alpha;";
  const auto incrementsOn = [&](const std::string& target, bool followsTarget) {
    return surveyOf(loops, {.followsTarget = followsTarget}, target).statements[0].increments;
  };
  EXPECT_THAT(incrementsOn("sse2", true), ElementsAre(8, 0));
  EXPECT_THAT(incrementsOn("avx512", true), ElementsAre(14, 0));
  EXPECT_THAT(incrementsOn("avx512", false), ElementsAre(12, 0));

  const Region floats =
      parseRegions("void f(int n, float* v) {\n#pragma loopwright\n" + kRows + "v[i] += 1; }")[0];
  EXPECT_EQ(surveyBySlp(normalise(floats, FpMode::Reorder).schedule, Target::named("avx512")).size,
            16);
}

TEST(SlpGuide, KeepsTogetherOnlyStatementsThatShareVectors) {
  const Schedule start = startOf("{" + kSquare + "x[i] += A[i][j] * t[j];" +  //
                                 kSquare + "y[i] += A[j][i] * t[j];" +        //
                                 kSquare + "C[i][j] = B[i][j] * x[i];" +      //
                                 kRows + "flat[i + 1] = flat[i] * y[i]; }");
  const Target target = Target::named("avx2");
  EXPECT_THAT(guideBySlp(start, target).apart,
              ElementsAre(Pair(0, 0), Pair(1, 0), Pair(2, 2), Pair(3, 3)));
  EXPECT_THAT(guideBySlp(start, target, {.guidesFusion = false}).apart, IsEmpty());
}

TEST(SlpGuide, GivesEachSweepOfAStencilAVectorLoopOfItsOwn) {
  const std::string sweep = "for (int i = 1; i < n - 1; i++) ";
  const Schedule start =
      startOf("for (int r = 0; r < m; r++) {" + sweep + "y[i] = x[i - 1] + x[i + 1];" + sweep +
              "x[i] = y[i - 1] + y[i + 1]; }");
  const auto innerLoopsWith = [&](const SlpOptions& options) {
    const auto found = scheduleAffinely(start, guideBySlp(start, Target::named("avx2"), options));
    return std::ranges::count_if(scheduleFromTimes(start.model, found->times).roots[0].children,
                                 &Node::isLoop);
  };
  EXPECT_EQ(innerLoopsWith(SlpOptions::plain()), 1);
  EXPECT_EQ(innerLoopsWith({}), 2);
}

TEST(SlpGuide, ChoosesSizesAtWhichEveryLoopRuns) {
  const auto sizesOf = [](const std::string& loops) {
    return smallSizes(*startOf(loops).model, 8);
  };
  EXPECT_THAT(sizesOf(kSeidel), ElementsAre(Pair("m", 8), Pair("n", 8)));
  EXPECT_THAT(sizesOf("for (int i = 1000; i < n; i++) x[i] = 0;"), ElementsAre(Pair("n", 1006)));
  const Sizes range = sizesOf("for (int i = m; i < n; i++) x[i] = 0;");
  EXPECT_EQ(range.at("n") - range.at("m"), 6);
}

TEST(SlpGuide, TracesOnlyTheStartOfLongLoops) {
  const SlpSurvey survey =
      surveyOf("for (int i = 500; i < 4000; i++) for (int j = i; j < 4000; j++) A[j][i] = x[i];");
  EXPECT_EQ(survey.statements[0].instances, 64);
  EXPECT_EQ(choicesIn(survey), "i");
}

TEST(SlpGuide, TracesDeepNestsAtASmallerSizeOrNotAtAll) {
  const auto nestOf = [](int depth, int terms) {
    std::string loops;
    for (int d = 0; d < depth; ++d)
      loops += fmt::format("for (int i{0} = 0; i{0} < n; i{0}++) ", d);
    loops += "A[i1][i0] += 1";
    for (int t = 0; t < terms; ++t) loops += fmt::format(" + x[i0 + {}]", t);
    return loops + ";";
  };
  const SlpSurvey deep = surveyOf(nestOf(7, 1));
  EXPECT_EQ(deep.size, 4);
  EXPECT_EQ(choicesIn(deep), "i0");
  EXPECT_THAT(surveyOf(nestOf(12, 30)).statements, IsEmpty());
}

}  // namespace
}  // namespace lw
