#include <gmock/gmock.h>

#include "analysis/dependences.h"
#include "analysis/reductions.h"
#include "common/nests.h"
#include "schedule/apply.h"

namespace lw {
namespace {

using testing::HasSubstr;

const std::string kProduct = R"(
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) {
      C[i][j] = 0;
      for (int k = 0; k < p; k++) C[i][j] += A[i][k] * B[k][j];
    })";
const std::string kWavefront =
    "for (int i = 1; i < n; i++) for (int j = 0; j < m; j++) A[i][j] = A[i - 1][j + 1];";
const std::string kSum = "for (int i = 0; i < n; i++) s += x[i];";

/// The loop tree that the script makes, or its error.
std::string outcomeOf(const std::string& loops, const std::string& script,
                      FpMode fp = FpMode::Reorder) {
  Model model = buildModel(regionOf(loops), fp);
  findReductions(model);
  model.dependences = findDependences(model);
  try {
    return toString(
        applyScript(sourceOrder(std::make_shared<const Model>(model)), parseScript(script)));
  } catch (const ScriptError& error) {
    return error.what();
  }
}

TEST(Script, BuildsABlockedProduct) {
  EXPECT_EQ(outcomeOf(kProduct, R"(
    distribute S1 i
    tile S1 i 96 6   # Two levels at once.
    tile S1 j 8
    tile S1 k 256
    interchange S1 k/256 i/96 j/8 i/6 k i j
    unroll S1 i
    vectorize S1 j
    accumulate S1 C at k
    pack S1 A[i][k] at i/96
    parallel S1 i/96 dynamic
    parallel S0 i
    collapse S0 i j
    unroll S1 k 4)"),
            R"(for i, parallel
  for j, collapsed
    S0: C[i][j] = 0
for k/256
  for i/96, parallel dynamic
    pack A[i][k]
    for j/8
      for i/6
        for k, unrolled by 4, C in registers
          for i, unrolled
            for j, vector
              S1: C[i][j] += A[i][k] * B[k][j]
)");
}

TEST(Script, FusionKeepsLoopNamesApart) {
  EXPECT_EQ(outcomeOf(R"({ for (int j = 0; j < n; j++) x[j] = 0;
                           for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) x[i] += y[j]; })",
                      "fuse S0 j"),
            "for j\n  S0: x[j] = 0\n  for j'\n    S1: x[i] += y[j]\n");
}

TEST(Legality, NamesTheStepAndTheDependence) {
  EXPECT_EQ(outcomeOf(kWavefront, "tile S0 j 4\ninterchange S0 j/4 i\nunroll S0 j"),
            "step 2, 'interchange S0 j/4 i': it breaks a dependence: "
            "S0 reads A[i - 1][j + 1] after S0 writes A[i][j]");
  EXPECT_THAT(outcomeOf(kWavefront, "parallel S0 i"), HasSubstr("breaks a dependence"));
  EXPECT_THAT(outcomeOf(kWavefront, "parallel S0 j"), HasSubstr("for j, parallel"));
}

TEST(Legality, OnlyTheEndMustBeLegal) {
  EXPECT_EQ(outcomeOf(kWavefront, "interchange S0 j i\ninterchange S0 i j"),
            outcomeOf(kWavefront, ""));
}

TEST(Legality, DistributionAndFusionKeepTheOrderOfConflicts) {
  EXPECT_THAT(
      outcomeOf("for (int i = 1; i < n; i++) { x[i] = y[i - 1]; y[i] = 1; }", "distribute S1 i"),
      HasSubstr("S0 reads y[i - 1] after S1 writes y[i]"));
  EXPECT_THAT(outcomeOf("{ for (int i = 0; i < n; i++) x[i] = 1;"
                        "  for (int i = 0; i < n; i++) y[i] = x[i + 1]; }",
                        "fuse S0 i"),
              HasSubstr("S1 reads x[i + 1] after S0 writes x[i]"));
}

TEST(Legality, LanesMayReadAheadButNotBehind) {
  const std::string script = "tile S0 i 4\nvectorize S0 i";
  EXPECT_THAT(outcomeOf("for (int i = 0; i < n; i++) x[i] = x[i + 1];", script),
              HasSubstr("for i, vector"));
  EXPECT_THAT(outcomeOf("for (int i = 1; i < n; i++) x[i] = x[i - 3];", script),
              HasSubstr("breaks a dependence"));
  EXPECT_THAT(outcomeOf("for (int i = 4; i < n; i++) x[i] = x[i - 4];", script),
              HasSubstr("for i, vector"));
}

TEST(Legality, OnlyATrueReductionRunsInParallel) {
  EXPECT_THAT(outcomeOf(kSum, "parallel S0 i"), HasSubstr("for i, parallel"));
  EXPECT_THAT(outcomeOf(kSum, "parallel S0 i", FpMode::Strict), HasSubstr("breaks a dependence"));
  EXPECT_THAT(outcomeOf(kSum, "parallel S0 i dynamic"), HasSubstr("from run to run"));
  EXPECT_THAT(outcomeOf("for (int i = 0; i < n; i++) { s += x[i]; y[i] = s; }", "parallel S0 i"),
              HasSubstr("breaks a dependence"));
}

TEST(Legality, APackMayNotMissAWrite) {
  EXPECT_THAT(outcomeOf("for (int i = 1; i < n; i++) x[i] = x[i - 1];",
                        "tile S0 i 8\npack S0 x[i-1] at i/8"),
              HasSubstr("step 2, 'pack S0 x[i-1] at i/8': it breaks a dependence"));
  EXPECT_THAT(outcomeOf("for (int i = 0; i < n; i++) x[i] = t[i] > 0 ? y[i] : 0;",
                        "tile S0 i 8\npack S0 y[i] at i/8"),
              HasSubstr("only under a condition"));
  EXPECT_THAT(outcomeOf(kProduct, "pack S1 A[i][k] at i"), HasSubstr("loop k must be tiled"));
}

TEST(Legality, AnAccumulatorMayNotHideItsValue) {
  EXPECT_THAT(outcomeOf("for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) x[i] += x[j];",
                        "accumulate S0 x at j"),
              HasSubstr("breaks a dependence"));
  EXPECT_THAT(outcomeOf(kSum, "accumulate S0 s at i"), HasSubstr("s in registers"));
  EXPECT_THAT(outcomeOf(kWavefront, "accumulate S0 A at j"), HasSubstr("moves along loop j"));
}

TEST(Legality, ATemporaryIsSplitOnlyOnceExpanded) {
  const std::string loops = "for (int i = 0; i < n; i++) { double u = x[i]; y[i] = u * u; }";
  EXPECT_THAT(outcomeOf(loops, "distribute S1 i"), HasSubstr("add 'expand u'"));
  EXPECT_THAT(outcomeOf(loops, "expand u\ndistribute S1 i"), HasSubstr("for i\n  S1"));
}

const std::string kSweeps = R"(
  for (int k = 0; k < m; k++) {
    for (int i = 1; i < n; i++) y[i] = x[i - 1] + x[i + 1];
    for (int i = 1; i < n; i++) x[i] = y[i];
  })";

TEST(AffineSteps, SkewedAndShiftedLoopsCanBeTiledAndVectorised) {
  EXPECT_EQ(outcomeOf(kSweeps, R"(
    shift S1 i 1
    fuse S0 i
    skew S0 i k 2
    tile S0 k 16
    tile S0 i 64 at k
    skew S0 k/16 i/64
    parallel S0 i/64
    tile S0 i 8
    vectorize S0 i)"),
            R"(for k/16
  for i/64, parallel
    for k
      for i/8
        for i, vector
          S0: y[i - 2 * k] = x[i - 2 * k - 1] + x[i - 2 * k + 1]
          S1: x[i - 2 * k - 1] = y[i - 2 * k - 1]
)");
}

TEST(AffineSteps, AFaultIsToldInTheFormsOwnSubscripts) {
  EXPECT_EQ(outcomeOf(kSweeps, "shift S1 i -1\nfuse S0 i\nskew S0 i k 2"),
            "step 2, 'fuse S0 i': it breaks a dependence: S1 reads y[i] after S0 writes y[i]");
  EXPECT_THAT(outcomeOf(kWavefront, "reverse S0 i"), HasSubstr("breaks a dependence"));
  EXPECT_THAT(outcomeOf(kSweeps, "reorder S1 S0"), HasSubstr("breaks a dependence"));
}

TEST(AffineSteps, AListConfinesAStepToItsStatements) {
  const std::string loops = "for (int i = 0; i < n; i++) { x[i] = 0; y[i] = 1; t[i] = 2; }";
  EXPECT_EQ(outcomeOf(loops, "reverse {S0, S2} i\nshift {S2} 1 n - 1\nreorder S2 S0"),
            "for i\n  S2: t[n - i - 1] = 2\n  S1: y[i] = 1\n  S0: x[-i] = 0\n");
}

TEST(AffineSteps, EachHasAnInverse) {
  for (const char* script :
       {"split S1 1\nfuse S0 i j", "reorder S1 S0\nreorder S0 S1", "embed S0\nunembed S0",
        "reverse S1 k\nreverse S1 k", "grain S0 j 6\ndensify S0 j 2\ndensify S0 j 3",
        "shift S0 i 2*n-1\nshift S0 i 1-2*n", "interchange {S1} k i\ninterchange {S1} k i",
        "skew S1 i k 3\nskew S1 i k -3", "reshape {S1} j k\nreshape {S1} j k -1",
        "stripmine S0 j 4\nlinearize S0 j/4"})
    EXPECT_EQ(outcomeOf(kProduct, script), outcomeOf(kProduct, "")) << script;
}

TEST(AffineSteps, ACutSharesOutTheDependences) {
  const std::string loops = "for (int i = 1; i < n; i++) x[i] = x[0] + x[m];";
  const std::string parts = "cut S0 i > m\nsplit S0a i\n";
  EXPECT_THAT(outcomeOf(loops, "parallel S0 i"), HasSubstr("breaks a dependence"));
  EXPECT_EQ(outcomeOf(loops, parts + "parallel S0a i"),
            "for i\n  S0: x[i] = x[0] + x[m]\nfor i, parallel\n  S0a: x[i] = x[0] + x[m]\n");
  EXPECT_THAT(outcomeOf(loops, parts + "reorder S0a S0"), HasSubstr("S0a reads x[m] after S0"));
  EXPECT_THAT(outcomeOf(loops, "cut S0 i>0"), HasSubstr("does not divide the instances"));
}

TEST(AffineSteps, ATemporaryStaysInARegister) {
  EXPECT_EQ(outcomeOf("for (int i = 0; i < n; i++) for (int j = 0; j < n; j++)"
                      "  { double u = A[i][j]; B[i][j] = u * u; }",
                      "skew S0 j i"),
            "for i\n  for j\n    S0: u[i][j] = A[i][j - i]\n"
            "    S1: B[i][j - i] = u[i][j] * u[i][j]\n");
}

TEST(Script, ErrorsNameTheirCause) {
  const std::pair<const char*, const char*> cases[] = {
      {"spin S0 i", "no primitive 'spin'"},
      {"tile S7 i 4", "no statement S7"},
      {"tile S1 q 4", "no loop q around S1, whose loops are: i j k"},
      {"tile S1 i", "expected 'tile STATEMENT LOOP SIZE...'"},
      {"tile S1 i 4x", "'4x' is not a number"},
      {"tile S1 i 10 4", "does not divide"},
      {"interchange S1 k j", "distribute it first"},
      {"vectorize S1 k", "innermost loop of a tile"},
      {"tile S1 k 4096\nunroll S1 k", "too large"},
      {"collapse S1 i j", "all that a parallel loop holds"},
      {"pack S1 Z[i] at i", "not a part of"},
      {"expand C", "not a temporary"},
      {"shift S1 i q", "'q' is not one of the parameters"},
      {"shift S1 i n*m", "not affine"},
      {"shift S1 i 1 2", "expected + or -"},
      {"shift {S1,S0} k 1", "S0 has no loop at depth 3"},
      {"shift {S1 k 1", "expected 'shift STATEMENT LOOP AMOUNT'"},
      {"parallel {S1} i", "not a list"},
      {"skew S1 k i 99999", "could overflow"},
      {"densify S1 k 2", "counts k for S1, which 2 does not divide"},
      {"unembed S1", "counts k for S1, not 0"},
      {"linearize S1 k", "does not count tiles"},
      {"stripmine {S1} i 4", "also holds S0"},
  };
  for (const auto& [script, cause] : cases)
    EXPECT_THAT(outcomeOf(kProduct, script), HasSubstr(cause));
}

TEST(Script, PrivatizesAWorkArray) {
  EXPECT_EQ(outcomeOf(R"(for (int i = 0; i < n; i++) {
                           for (int k = 0; k < p; k++) t[k] = A[i][k];
                           for (int k = 1; k < p; k++) A[i][k] = t[k - 1];
                         })",
                      "privatize t\nparallel S0 i"),
            R"(for i, parallel
  for k
    S0: t_own[i][k] = A[i][k]
  for k
    S1: A[i][k] = t_own[i][k - 1]
  for k
    S0a: t[k] = t_own[i][k]
)");
}

TEST(Script, PrivatizesNoArrayThatCarriesValues) {
  const std::string fill = "for (int k = 0; k < p; k++) t[k] = A[i][k];";
  const std::string use = "for (int k = 0; k < p; k++) B[i][k] = t[k];";
  for (const std::string& body : {
           use + fill,
           fill + "for (int k = 0; k <= p; k++) B[i][k] = t[k];",
           fill + use + "} for (int i = 0; i < n; i++) {" + use,
           "if (x[i] > 0) " + fill + use,
           "for (int k = 0; k < p; k++) t[k] += A[i][k];" + use,
           std::string("for (int k = i; k < p; k++) { t[k] = A[i][k]; B[i][k] = t[k]; }"),
       })
    EXPECT_THAT(outcomeOf("{ for (int i = 0; i < n; i++) {" + body + "} }", "privatize t"),
                HasSubstr("'t' is not an array that each iteration"))
        << body;
}

}  // namespace
}  // namespace lw
