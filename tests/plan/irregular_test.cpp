#include <gmock/gmock.h>

#include "frontend/clang/parse.h"
#include "plan/space.h"
#include "schedule/apply.h"

namespace lw {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::SizeIs;
using testing::ThrowsMessage;

const std::string kRows =
    "for (int i = 0; i < n; i++) {"
    "  double t = 0;"
    "  for (int k = start[i]; k < start[i + 1]; k++) t += z[k] * x[at[k]];"
    "  y[i] = t;"
    "}";

Region nestOf(const std::string& loops) {
  return parseRegions(
             "void f(int n, int m, double *x, double *y, double *z, int *at, int *start) {\n"
             "#pragma loopwright\n" +
             loops + "\n}\n")
      .at(0);
}

Region adopted(const std::string& loops) {
  Region region = nestOf(loops);
  std::get<For>(region.body[0].node).sharing = Sharing{.forks = true};
  return region;
}

Point planOf(const Region& region, const std::string& target = "avx2") {
  return Space{normalise(region, FpMode::Reorder), {Target::named(target), 4}}.resolve({});
}

std::string loopsOf(const Region& region) { return toString(planOf(region).schedule); }

void apply(const Region& region, const std::string& script) {
  applyScript(normalise(region, FpMode::Reorder).schedule, parseScript(script));
}

TEST(Scans, AreMadeOnlyWhereNothingElseBoundsASubscript) {
  const auto scansOf = [](const std::string& body) {
    return buildModel(nestOf("for (int i = 0; i < n; i++) " + body), FpMode::Reorder).scans;
  };
  EXPECT_THAT(scansOf("y[i] = x[at[i]] + z[at[i]];"), SizeIs(1));
  EXPECT_THAT(scansOf("y[i] = x[(i + 1) % n] + z[i / m];"), IsEmpty());
  EXPECT_THAT(scansOf("y[i] = x[z[i] > 0 ? i - 1 : i + 1];"), IsEmpty());
  EXPECT_THAT(scansOf("{ int k = at[i]; if (k >= 0 && k < m) y[i] = x[k]; }"), IsEmpty());
}

TEST(Scans, VisitANeighbourTableOnce) {
  const Model model = buildModel(nestOf("for (int i = 0; i < n; i++) for (int j = 0; j < m; j++) "
                                        "y[i * m + j] = x[i * m + at[j]];"),
                                 FpMode::Reorder);
  ASSERT_THAT(model.scans, SizeIs(1));
  EXPECT_EQ(model.scans[0].iterators, std::vector<std::string>{"j"});
}

TEST(SparseRows, StayInsideTheLoopThatGivesTheirEnds) {
  EXPECT_THAT(loopsOf(nestOf(kRows)), HasSubstr("for i, parallel"));
  const Region sums = nestOf(
      "for (int i = 0; i < n; i++) for (int k = start[i]; k < start[i + 1]; k++) y[i] += z[k];");
  EXPECT_THAT([&] { apply(sums, "interchange S0 k i"); },
              ThrowsMessage<ScriptError>(HasSubstr("must stay inside loop i")));
}

TEST(Scatters, GetThreadsOnlyFromOpenMpOrAsReductions) {
  const std::string loop = "for (int i = 0; i < n; i++) y[at[i]] ";
  EXPECT_THROW(apply(nestOf(loop + "= x[i];"), "parallel S0 i"), ScriptError);
  EXPECT_NO_THROW(apply(adopted(loop + "= x[i];"), "parallel S0 i"));
  EXPECT_NO_THROW(apply(nestOf(loop + "+= x[i];"), "parallel S0 i"));
}

TEST(Gathers, WithNoBoundsMayReadWhatAnyStoreWrites) {
  const std::string loop = "for (int i = 0; i < n; i++) { at[i] = at[i] / 2; y[i] = x[at[i]]; }";
  EXPECT_THAT([&] { apply(nestOf(loop), "parallel S1 i"); },
              ThrowsMessage<ScriptError>(HasSubstr("breaks a dependence")));
  EXPECT_NO_THROW(apply(adopted(loop), "parallel S1 i"));
}

TEST(OuterVectors, TakeShortLoopsAndSearches) {
  EXPECT_THAT(loopsOf(nestOf("for (int i = 0; i < n; i++) {"
                             "  double t = 0;"
                             "  for (int k = 0; k < 3; k++) t += z[k] * x[i + k];"
                             "  y[i] = t * t;"
                             "}")),
              HasSubstr("for k, t in registers\n    for i, vector"));
  EXPECT_THAT(
      loopsOf(nestOf("for (int i = 0; i < n; i++) {"
                     "  int found = -1;"
                     "  for (int k = 0; k < m && found < 0; k++) if (x[k] > z[i]) found = k;"
                     "  at[i] = found;"
                     "}")),
      AllOf(HasSubstr("for k/16"), HasSubstr("for i, vector"), Not(HasSubstr("k, vector"))));
}

TEST(Records, AreWrittenInOneVectorLoop) {
  const Point plan = planOf(nestOf(
      "{ for (int i = 0; i < n; i++) { y[2 * i] += x[i]; y[2 * i + 1] += x[i] + x[i + 1]; }"
      "  for (int i = 0; i < n; i++) { z[2 * i] += x[i]; z[2 * i + 1] += x[i] - x[i + 1]; } }"));
  ASSERT_THAT(plan.schedule.roots, SizeIs(2));
  for (const Node& loop : plan.schedule.roots) EXPECT_THAT(statementsIn(loop), SizeIs(2));
  EXPECT_EQ(std::ranges::count(plan.script, "vectorize", &Step::primitive), 2);
}

TEST(Rows, AreSummedOneAtATimeUnlessKnownToBeLong) {
  const auto product = [](const std::string& length) {
    return loopsOf(adopted("for (int i = 0; i < n; i++) { double t = 0; for (int j = 0; j < " +
                           length + "; j++) t += z[i * " + length + " + j] * x[j]; y[i] = t; }"));
  };
  EXPECT_THAT(product("m"), AllOf(HasSubstr("j, vector"), Not(HasSubstr("unrolled"))));
  EXPECT_THAT(product("4096"), HasSubstr("i, unrolled"));
}

TEST(Borders, DoNotMakeTheirLoopLookShort) {
  const Region region = nestOf(
      "for (int i = 0; i < n; i++) for (int j = 0; j < m; j++) { double left;"
      "  if (j == 0) left = 0; else left = x[i * m + j - 1];"
      "  y[i * m + j] = left + x[i * m + j]; }");
  Space space{normalise(region, FpMode::Reorder), {Target::named("avx2"), 2}};
  space.conditions.sizes = {{"n", 900}, {"m", 900}};
  EXPECT_THAT(toString(space.resolve({}).schedule), HasSubstr("for j, vector"));
}

TEST(Rows, AreSummedByEightsInAFusedLoopIfTheRegistersAllow) {
  const Region region = nestOf(
      "for (int i = 0; i < 2000; i++) {"
      "  for (int j = 0; j < 2000; j++) y[i] += z[i * 2000 + j] * at[j];"
      "  for (int j = 0; j < 2000; j++) x[j] += z[i * 2000 + j] * y[i];"
      "}");
  EXPECT_THAT(toString(planOf(region, "avx512").schedule), HasSubstr("i/8"));
  EXPECT_THAT(toString(planOf(region, "avx2").schedule), HasSubstr("i/4"));
}

TEST(Stores, BypassTheCachesUntunedOnlyInWholeLines) {
  const Region region = nestOf("for (int i = 0; i < 100000000; i++) y[i] = 2 * x[i];");
  EXPECT_THAT(toString(planOf(region, "avx512").script), HasSubstr("streaming"));
  EXPECT_THAT(toString(planOf(region, "avx2").script),
              AllOf(HasSubstr("vectorize"), Not(HasSubstr("streaming"))));
}

TEST(AdoptedLoops, StayAsWrittenIfOnlyThreadsCanBeHad) {
  const std::string loop =
      "for (int i = 0; i < n; i++) y[i] = x[(long)i * i * i % m] / __builtin_fmod(z[i], 3);";
  EXPECT_THAT(planOf(nestOf(loop)).script, Not(IsEmpty()));
  EXPECT_THAT(planOf(adopted(loop)).script, IsEmpty());
}

TEST(AdoptedLoops, GetNoVectorsWhereEachLaneWouldBranch) {
  for (const char* loop : {"for (int i = 0; i < n; i++) if (x[i] > 0) y[i] = z[i] / x[i];",
                           "for (int i = 0; i < n; i++) { int k = 0; while (k < m && x[k] < z[i]) "
                           "k++; at[i] = k; }"}) {
    EXPECT_THAT(toString(planOf(adopted(loop), "avx512").script), HasSubstr("vectorize"));
    EXPECT_THAT(planOf(adopted(loop), "sse2").script, IsEmpty());
  }
}

TEST(AdoptedLoops, ForkOnceForAllTheirPasses) {
  for (const char* body : {"y[i] = 0; for (int j = 0; j < m; j++) y[i] += x[i * m + j] * z[j];",
                           "y[i] = 0; for (int j = 0; j < m; j++) y[i] += x[i * m + j];"
                           "for (int j = 0; j < m; j++) x[i * m + j] /= y[i];"
                           "for (int j = 0; j < m; j++) z[i] += x[i * m + j];"}) {
    const Point point = planOf(adopted(std::string("for (int i = 0; i < n; i++) {") + body + "}"));
    EXPECT_EQ(std::ranges::count(point.script, "parallel", &Step::primitive), 1) << body;
  }
}

TEST(AdoptedLoops, KeepAPrivateValueThatIsNotAlwaysSet) {
  const Region region =
      adopted("for (int i = 0; i < n; i++) { double t; if (x[i] > 0) t = x[i]; y[i] = t; }");
  EXPECT_NO_THROW(apply(region, "parallel S0 i"));
  EXPECT_THROW(apply(region, "parallel S0 i dynamic"), ScriptError);
  EXPECT_THAT([&] { apply(region, "tile S0 i 4\nvectorize S0 i"); },
              ThrowsMessage<ScriptError>(HasSubstr("'t' may keep its value")));
}

}  // namespace
}  // namespace lw
