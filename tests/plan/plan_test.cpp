#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>

#include "common/nests.h"
#include "plan/space.h"
#include "schedule/apply.h"

namespace lw {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

std::string formOf(const std::string& loops, FpMode fp = FpMode::Reorder) {
  return normalise(regionOf(loops), fp).text;
}

Space spaceOf(const std::string& loops, const std::string& target = "avx2", int threads = 2) {
  return {normalise(regionOf(loops), FpMode::Reorder), {Target::named(target), threads}};
}

std::string planOf(const std::string& loops, const std::string& target = "avx2", int threads = 2) {
  return toString(spaceOf(loops, target, threads).resolve({}).schedule);
}

std::string loop(char name) {
  return fmt::format("for (int {0} = 0; {0} < {1}; {0}++) ", name,
                     name == 'i'   ? 'n'
                     : name == 'j' ? 'm'
                                   : 'p');
}

const std::string kIj = loop('i') + loop('j');
const std::string kProduct = kIj + loop('k') + "C[i][j] += A[i][k] * B[k][j];";

TEST(NormalForm, AllSpellingsOfAProductMeet) {
  const std::string zero = kIj + "C[i][j] = 0;";
  const std::string wanted = formOf("{" + zero + kProduct + "}");
  EXPECT_THAT(wanted,
              HasSubstr("for i\n  for k\n    for j\n      S1: C[i][j] += A[i][k] * B[k][j]"));

  std::string order = "ijk";
  do {
    EXPECT_EQ(formOf("{" + zero + loop(order[0]) + loop(order[1]) + loop(order[2]) +
                     "C[i][j] += A[i][k] * B[k][j]; }"),
              wanted)
        << order;
  } while (std::ranges::next_permutation(order).found);

  EXPECT_EQ(formOf(kIj + "{ C[i][j] = 0;" + loop('k') + "C[i][j] = A[i][k] * B[k][j] + C[i][j]; }"),
            wanted);
  EXPECT_EQ(
      formOf(kIj + "{ double sum = 0;" + loop('k') + "sum += A[i][k] * B[k][j]; C[i][j] = sum; }"),
      wanted);
  EXPECT_EQ(formOf("{" + zero + loop('i') + loop('k') + "{ double a = A[i][k];" + loop('j') +
                   "C[i][j] += a * B[k][j]; } }"),
            wanted);
  const Region flat = parseRegions(
      "void f(int n, int m, int p, double *A, double *B, double *C) {\n#pragma loopwright\n" + kIj +
      "{ C[i * m + j] = 0;" + loop('k') + "C[i * m + j] += A[i * p + k] * B[k * m + j]; } }")[0];
  EXPECT_EQ(normalise(flat, FpMode::Reorder).text, wanted);
}

TEST(NormalForm, AnAccumulatorStaysIfItsDestinationIsReadMeanwhile) {
  EXPECT_THAT(formOf(loop('i') + "{ double u = 0;" + loop('j') + "u += x[j]; x[i] = u; }"),
              HasSubstr("u[i] += x[j]"));
}

TEST(NormalForm, StrictModeKeepsASumApartFromItsTarget) {
  const std::string loops =
      loop('i') + "{ double u = 0;" + loop('j') + "u += A[i][j]; y[i] += u; }";
  EXPECT_THAT(formOf(loops), HasSubstr("y[i] += A[i][j]"));
  EXPECT_THAT(formOf(loops, FpMode::Strict), HasSubstr("y[i] = y[i] + u[i]"));
}

TEST(NormalForm, KeepsACycleInOneLoop) {
  EXPECT_THAT(formOf("for (int i = 1; i < n; i++) { x[i] = y[i - 1]; y[i] = x[i]; t[i] = 0; }"),
              HasSubstr("for i\n  S0: x[i] = y[i - 1]\n  S1: y[i] = x[i]\nfor i\n  S2"));
}

TEST(Sketches, BlockAndThreadAProductThatSumsInAWorkArray) {
  EXPECT_THAT(planOf(loop('i') + "{" + loop('j') + "{ t[j] = 0;" + loop('k') +
                     "t[j] += A[i][k] * B[k][j]; }" + loop('j') + "A[i][j] = t[j]; }"),
              AllOf(HasSubstr("for i/48, parallel"), HasSubstr("t_own in registers"),
                    HasSubstr("pack B[")));
}

TEST(Sketches, BlockWhatIsReusedWhateverItComputes) {
  for (const char* term : {"A[i][k] * B[k][j]", "(A[i][k] - B[j][k]) * (A[i][k] - B[j][k])"})
    EXPECT_THAT(planOf(kIj + loop('k') + "C[i][j] += " + term + ";"),
                AllOf(HasSubstr("pack B["), HasSubstr("C in registers"), HasSubstr("for j, vector"),
                      HasSubstr("parallel")));
}

TEST(Sketches, PackRowsOnlyIfTheyCannotBeReadInPlace) {
  const auto planWith = [](const std::string& rows) {
    return planOf(kIj + loop('k') + "C[i][j] += " + rows + " * B[k][j];");
  };
  EXPECT_THAT(planWith("A[i][k]"), Not(HasSubstr("pack A")));
  EXPECT_THAT(planWith("A[k][i]"), HasSubstr("pack A[k][i]"));
  EXPECT_THAT(planWith("(A[i][k] + 1)"), HasSubstr("pack A[i][k] + 1"));
}

TEST(Sketches, TileAProductWithOneSideInItsCondition) {
  for (const char* update :
       {"if (B[k][j] > 0) C[i][j] += A[i][k];", "if (A[i][k] > 0) C[i][j] += B[k][j];"})
    EXPECT_THAT(planOf(kIj + loop('k') + update), HasSubstr("C in registers"));
}

TEST(Sketches, PackAnInvariantFactorWithItsOperand) {
  EXPECT_THAT(planOf(kIj + loop('k') + "C[i][j] += A[i][k] * B[k][j] * alpha;"),
              HasSubstr("pack alpha * A[i][k]"));
}

TEST(Sketches, RegisterTilesFillTheRegisterFileAndNoMore) {
  for (const char* name : {"sse2", "avx2", "avx512", "neon"}) {
    std::map<std::string, int64_t> chosen;
    for (const Knob& knob : spaceOf(kProduct, name).resolve({}).knobs)
      chosen[knob.name] = knob.chosen;
    const int64_t accumulators = chosen.at("S0.rows") * chosen.at("S0.vectors");
    EXPECT_GE(accumulators, Target::named(name).vectorRegisters / 2) << name;
    EXPECT_LT(accumulators + chosen.at("S0.vectors"), Target::named(name).vectorRegisters) << name;
  }
}

TEST(Sketches, ReadASharedMatrixOnce) {
  EXPECT_THAT(planOf("{" + kIj + "t[i] += A[i][j] * x[j];" + kIj + "y[j] += A[i][j] * t[i]; }"),
              AllOf(testing::StartsWith("for i/4, parallel\n"), Not(HasSubstr("\nfor"))));
}

TEST(Sketches, KeepTwoSumsIntoOneArrayInVectors) {
  EXPECT_THAT(planOf(kIj + "{ y[i] += A[i][j] * x[j]; y[j] += A[i][j] * x[i]; }"),
              testing::ContainsRegex("vector\n *S0: .*vector\n *S1: "));
}

TEST(Sketches, UseNoThreadsForOne) {
  EXPECT_THAT(planOf(kProduct, "avx2", 1), Not(HasSubstr("parallel")));
}

TEST(Space, EveryKnobGivesAScriptThatReadsBack) {
  const Space space = spaceOf(kProduct);
  const Point seeded = space.resolve({});
  std::set<Script> scripts;
  for (const Knob& knob : seeded.knobs) {
    for (const int64_t option : knob.options) {
      const Point point = space.resolve({{knob.name, option}});
      EXPECT_EQ(toString(applyScript(space.form.schedule, parseScript(toString(point.script)))),
                toString(point.schedule));
      EXPECT_EQ(point.script == seeded.script, option == knob.chosen) << knob.name << option;
      scripts.insert(point.script);
    }
  }
  EXPECT_GT(scripts.size(), 20);
}

}  // namespace
}  // namespace lw
