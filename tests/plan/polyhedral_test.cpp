#include <gmock/gmock.h>

#include "common/nests.h"
#include "plan/space.h"
#include "schedule/apply.h"

namespace lw {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

Point planFor(const std::string& loops, const Decisions& decisions = {}) {
  return Space{normalise(regionOf(loops), FpMode::Reorder), {Target::named("avx2"), 4}}.resolve(
      decisions);
}

std::string scriptFor(const std::string& loops, const Decisions& decisions = {}) {
  return toString(planFor(loops, decisions).script);
}

const std::string kInside = "for (int i = 1; i < n - 1; i++) for (int j = 1; j < n - 1; j++) ";
const std::string kJacobi = "for (int r = 0; r < m; r++) {" + kInside +
                            "B[i][j] = A[i - 1][j] + A[i + 1][j] + A[i][j - 1] + A[i][j + 1];" +
                            kInside +
                            "A[i][j] = B[i - 1][j] + B[i + 1][j] + B[i][j - 1] + B[i][j + 1]; }";

TEST(TimeTiles, AStencilGetsDiamondsThatRunInWavefronts) {
  EXPECT_THAT(scriptFor(kJacobi),
              AllOf(HasSubstr("grain S0 r 4\nskew S0 r i -1\n"), HasSubstr("skew S0 r/32 i/32\n"),
                    HasSubstr("parallel S0 i/32"), HasSubstr("vectorize S0 j"),
                    HasSubstr("vectorize S1 j")));
  EXPECT_THAT(scriptFor(kJacobi, {{"S0.diamonds", 0}}),
              AllOf(Not(HasSubstr("grain")), HasSubstr("skew S0 r/16 i/16\n")));
}

TEST(TimeTiles, AGridThatFitsTheCacheGetsNone) {
  const Space space{normalise(regionOf(kJacobi), FpMode::Reorder),
                    {Target::named("avx2"), 4, {{"n", 40}}}};
  EXPECT_THAT(toString(space.resolve({}).script),
              AllOf(Not(HasSubstr("skew")), HasSubstr("vectorize")));
}

TEST(TimeTiles, ASweepInPlaceRunsAlongAntidiagonals) {
  EXPECT_THAT(scriptFor("for (int r = 0; r < m; r++)" + kInside +
                        "A[i][j] = A[i - 1][j] * A[i + 1][j] * A[i][j - 1] * A[i][j + 1];"),
              AllOf(HasSubstr("skew S0 j i\ninterchange S0 j i\n"), HasSubstr("parallel")));
}

TEST(TimeTiles, BoundsMayAllBeParameters) {
  const std::string inside = "for (int i = p; i < n; i++) for (int j = m; j < n; j++) ";
  const Point point =
      planFor("for (int r = p; r < m; r++) {" + inside +
              "B[i][j] = A[i - 1][j] + A[i + 1][j + 1];" + inside + "A[i][j] = B[i][j - 1]; }");
  EXPECT_THAT(toString(point.script), HasSubstr("tile S0 r"));
  EXPECT_FALSE(point.isCutShort);
}

TEST(TimeTiles, ANestPastTheQuotaGetsASimplerPlan) {
  std::string sweeps;
  for (int sweep = 0; sweep < 7; ++sweep)
    sweeps +=
        "for (int i = 1; i < n; i++) y[i] = x[i - 1] + x[i + 1]; for (int i = 1; i < n; i++) x[i] "
        "= y[i + 1];";
  const Point point = planFor("for (int r = 0; r < m; r++) {" + sweeps + "}");
  EXPECT_TRUE(point.isCutShort);
  EXPECT_THAT(toString(point.script), AllOf(HasSubstr("vectorize"), Not(HasSubstr("skew"))));
}

TEST(Diagonals, WhatLiesOffThemIsPacked) {
  for (const char* update :
       {"for (int k = 0; k < j; k++) A[i][j] -= A[i][k] * A[j][k]; A[i][j] /= A[j][j];",
        "double w = A[i][j]; for (int k = 0; k < j; k++) w -= A[i][k] * A[j][k]; A[i][j] = w / "
        "A[j][j];"})
    EXPECT_THAT(scriptFor(std::string("for (int i = 0; i < n; i++) for (int j = 0; j < i; j++) {") +
                          update + "}"),
                AllOf(ContainsRegex("peel S0 [a-z]/64 > [a-z]/64"), HasSubstr("pack S0a"),
                      Not(HasSubstr("expand"))));
}

TEST(Diagonals, ThreadsMeetOnceForEachPanelAndNotAtEachPivot) {
  for (const char* nest : {R"(for (int k = 0; k < n; k++) for (int i = k + 1; i < n; i++) {
                                A[i][k] /= A[k][k];
                                for (int j = k + 1; j < n; j++) A[i][j] -= A[i][k] * A[k][j]; })",
                           R"(for (int i = 0; i < m; i++) for (int j = 0; j < n; j++)
                                for (int k = i + 1; k < m; k++) B[i][j] += A[k][i] * B[k][j];)"}) {
    int forks = 0;
    forEachLoop(planFor(nest).schedule, [&](const Path& path) {
      if (path.back()->mapping != Mapping::Parallel) return;
      ++forks;
      EXPECT_TRUE(std::ranges::all_of(path, [](auto* loop) { return countsTiles(*loop); }));
    });
    EXPECT_GE(forks, 2) << nest;
  }
}

TEST(Diagonals, ProductsThatComeApartNeedNoPeeling) {
  EXPECT_THAT(scriptFor(R"(for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) {
                for (int k = 0; k < i; k++) C[k][j] += B[i][j] * A[i][k];
                C[i][j] *= alpha; })"),
              AllOf(HasSubstr("pack S0"), Not(HasSubstr("peel"))));
}

TEST(Peel, IsCheckedLikeAnyOtherStep) {
  const Schedule start = normalise(regionOf(R"(for (int k = 0; k < n; k++)
      for (int j = k + 1; j < n; j++) x[j] -= A[k][j] * x[k];)"),
                                   FpMode::Strict)
                             .schedule;
  const auto apply = [&](const std::string& steps) {
    applyScript(start, parseScript("tile S0 k 8\n" + steps));
  };
  const auto fails = [](const char* cause) {
    return testing::ThrowsMessage<ScriptError>(HasSubstr(cause));
  };
  EXPECT_NO_THROW(apply("peel S0 j/8 > k/8\nsplit S0a k"));
  EXPECT_THAT([&] { apply("peel S0 j/8 > k/8\nsplit S0a k\nreorder S0a S0"); },
              fails("breaks a dependence"));
  EXPECT_THAT([&] { apply("peel S0 j < k"); }, fails("does not divide"));
  EXPECT_THAT([&] { apply("peel S0 j = k"); }, fails("expected '<' or '>'"));
  EXPECT_THAT([&] { apply("peel S0 q > k"); }, fails("q"));
}

TEST(Pivots, TheRowAndTheColumnThatChangeArePeeled) {
  EXPECT_THAT(scriptFor(R"(for (int k = 0; k < n; k++) for (int i = 0; i < n; i++)
                for (int j = 0; j < n; j++) A[i][j] += A[i][k] * A[k][j];)"),
              AllOf(HasSubstr("peel S0 i < k"), HasSubstr("peel S0a j > k"),
                    HasSubstr("vectorize S0h j"), HasSubstr("parallel S0h")));
}

TEST(Recurrences, AlongRowsHaveARowInEachLane) {
  EXPECT_THAT(toString(planFor(kInside + "A[i][j] = B[i][j] / (2 + A[i][j - 1]);").schedule),
              HasSubstr("for i/4, parallel\n  for j/8\n    for j, unrolled\n      for i, vector"));
}

TEST(Recurrences, DownColumnsGiveEachThreadSomeColumns) {
  EXPECT_THAT(toString(planFor(kInside + "A[i][j] = B[i][j] / (2 + A[i - 1][j]);").schedule),
              testing::StartsWith("for j/256, parallel\n  for i"));
}

TEST(Sketches, ASumUnderAVectorLoopIsHeldAcrossItsTerms) {
  EXPECT_THAT(scriptFor(R"(for (int r = 0; r < m; r++) {
                for (int k = 0; k < n; k++) for (int j = 0; j < n; j++) y[j] += x[k] * A[k][j];
                for (int j = 0; j < n; j++) x[j] = y[j]; })"),
              AllOf(HasSubstr("vectorize S0 j"), HasSubstr("accumulate S0 y at k")));
}

TEST(Sketches, ATriangularSumIsNoSlidingWindow) {
  EXPECT_THAT(
      scriptFor("for (int i = 0; i < n; i++) for (int j = 0; j < i; j++) x[i] += t[i - j] * x[j];"),
      HasSubstr("vectorize"));
}

}  // namespace
}  // namespace lw
