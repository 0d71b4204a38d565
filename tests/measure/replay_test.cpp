#include <gmock/gmock.h>

#include "frontend/clang/parse.h"
#include "measure/replay_referee.h"
#include "measure/synthetic.h"

namespace lw {
namespace {

using testing::HasSubstr;
using Verdict = Trial::Verdict;

constexpr const char* kProduct = R"(
void f(int n, double *y, const double *a, const double *x) {
#pragma loopwright
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) y[i] += a[i * n + j] * x[j];
})";

/// Judges kernels written by hand, on a made-up call of a region that has a size `n`.
class Replay : public testing::Test {
 protected:
  void start(const char* source, int64_t n, FpMode fp = FpMode::Reorder, double allowance = 30) {
    model_ = std::make_shared<Model>(buildModel(parseRegions(source).at(0), fp));
    const Toolchain toolchain{{"gcc"}, {"-O1"}, "gcc", Target::named("generic"), fp};
    referee.emplace(
        ReplaySetup{.model = model_,
                    .toolchain = toolchain,
                    .capture = captureOf(toolchain, n),
                    .printKernel = [this](const Script& s, FpMode m) { return kernelOf(s, m); },
                    .workerCommand = {WORKER_PATH},
                    .note = [this](const std::string& note) { notes += note; }},
        allowance);
  }

  /// `body` sees the region's scalars and arrays by name, and STRICT.
  Trial judge(const std::string& body) {
    const Script script = {{"inject", {body}}};
    referee->prepare({script});
    const Trial trial = referee->time(script, 0.5);
    return trial.passed() ? referee->confirm(script) : trial;
  }

  std::optional<ReplayReferee> referee;
  std::string notes;

 private:
  KernelSource kernelOf(const Script& script, FpMode fp) const {
    const Region& region = model_->region;
    std::string code = "static int lw_kernel(lw_value *arg, int threads) { enum { STRICT = " +
                       std::to_string(fp == FpMode::Strict) + " };";
    for (size_t i = 0; i < region.scalars.size(); ++i)
      code += "long " + region.scalars[i].name + " = arg[" + std::to_string(i) + "].i;";
    for (size_t i = 0; i < region.arrays.size(); ++i)
      code += (region.arrays[i].rowPointers ? "double **" : "double *") + region.arrays[i].name +
              " = arg[" + std::to_string(region.arraySlot(i)) + "].p;";
    return {code + script.at(0).arguments.at(0) + " return 1; }"};
  }

  Capture captureOf(const Toolchain& toolchain, int64_t n) {
    const std::filesystem::path library = folder_.path() / "survey.so";
    const KernelSource idle = kernelOf({{"inject", {""}}}, toolchain.fp);
    EXPECT_EQ(buildLibrary(librarySource(idle, model_.get()), toolchain, library, 60),
              std::nullopt);
    const Library survey(library);
    const std::vector<Value> slots(model_->region.slotCount(), {.i = n});
    const std::filesystem::path path = folder_.path() / "capture";
    EXPECT_TRUE(synthesiseCapture(
        model_->region, {.slots = slots, .maxWork = 1e12},
        [&](Capture& call) { return survey.survey(call); }, path));
    return readCapture(path);
  }

  TemporaryFolder folder_;
  std::shared_ptr<Model> model_;
};

std::string product(const std::string& columns = "long j = 0; j < n; j++") {
  return "for (long i = 0; i < n; i++) for (" + columns + ") y[i] += a[i * n + j] * x[j];";
}

TEST_F(Replay, RegroupingPassesUnlessStrict) {
  const std::string backwards = product("long j = n - 1; j >= 0; j--");
  start(kProduct, 600);
  EXPECT_FALSE(referee->baseline().original.estimated);
  EXPECT_TRUE(judge(backwards).passed());
  start(kProduct, 600, FpMode::Strict);
  EXPECT_EQ(judge(backwards).verdict, Verdict::Wrong);
  EXPECT_TRUE(judge(product()).passed());
  EXPECT_EQ(notes, "");
}

TEST_F(Replay, FaultsAreToldApart) {
  start(kProduct, 600);
  EXPECT_EQ(judge("not C").verdict, Verdict::Unbuilt);
  EXPECT_EQ(judge("for (;;) __asm__ volatile(\"\");").verdict, Verdict::TooSlow);
  EXPECT_THAT(judge("__builtin_trap();").detail, HasSubstr("signal"));
  EXPECT_THAT(judge("return 0;").detail, HasSubstr("memory"));
  EXPECT_THAT(judge(product("long j = 1; j < n; j++")).detail, HasSubstr("y holds"));
}

TEST_F(Replay, StrayAccessesAreCaught) {
  start(kProduct, 600);
  EXPECT_EQ(judge(product() + "((volatile double *)x)[n];").verdict, Verdict::Crashed);
  EXPECT_EQ(judge(product() + "a[0] = 0;").verdict, Verdict::Crashed);
  EXPECT_THAT(judge(product() + "y[-1] = 0;").detail, HasSubstr("outside"));
}

TEST_F(Replay, AFaultThatTheCapturedSizeHidesIsFound) {
  start(kProduct, 600);
  const Trial trial = judge(product("long j = 0; j < n / 8 * 8; j++"));
  EXPECT_EQ(trial.verdict, Verdict::Wrong);
  EXPECT_THAT(trial.detail, HasSubstr("made-up data (n="));
}

TEST_F(Replay, OutputsThatAreNeverReadAreNotRestoredBetweenCalls) {
  start(R"(void f(int n, double *y, const double *x) {
           #pragma loopwright
             for (int i = 0; i < n; i++) y[i] = x[i];
           })",
        600);
  const std::string copy = "for (long i = 0; i < n; i++) y[i] = x[i];";
  EXPECT_TRUE(judge("static int calls; if (!calls++) " + copy).passed());
  EXPECT_EQ(judge("y[0] = x[0];").verdict, Verdict::Wrong);
}

TEST_F(Replay, RowPointersFollowTheirRows) {
  start(R"(void f(int n, double **y, double **x) {
           #pragma loopwright
             for (int i = 0; i < n; i++)
               for (int j = 0; j < n; j++) y[i][j] += x[j][i];
           })",
        100);
  const std::string loops = "for (long j = 0; j < n; j++) for (long i = 0; i < n; i++)";
  EXPECT_TRUE(judge(loops + "y[i][j] += x[j][i];").passed());
  EXPECT_EQ(judge(loops + "y[i][j] += x[i][j];").verdict, Verdict::Wrong);
}

TEST_F(Replay, ASlowOriginalIsEstimatedAndACheckedScriptStandsIn) {
  start(R"(void f(int n, double *y) {
           #pragma loopwright
             for (int i = 0; i < n; i++)
               for (int j = 0; j < n; j++) y[i] += 1;
           })",
        200000, FpMode::Reorder, 0.5);
  EXPECT_TRUE(referee->baseline().original.estimated);
  EXPECT_GT(referee->baseline().original.seconds, 0.5);
  const std::string loop = "for (long i = 0; i < n; i++) y[i] += ";
  EXPECT_EQ(judge(loop + "n + 1;").verdict, Verdict::Wrong);
  EXPECT_TRUE(judge(loop + "n;").passed());
  EXPECT_EQ(judge(loop + "n + (n > 100000);").verdict, Verdict::Wrong);
}

TEST_F(Replay, IllConditionedInputIsCheckedInAStrictBuild) {
  start(R"(void f(int n, double *y) {
           #pragma loopwright
             for (int i = 0; i < n; i++)
               for (int j = 0; j < n; j++) y[i] = 1 - 1.25 * y[i] * y[i] * 1.25;
           })",
        500);
  const std::string loops = "for (long i = 0; i < n; i++) for (long j = 0; j < n; j++) y[i] = ";
  const std::string regrouped = "1 - 1.5625 * (y[i] * y[i])";
  EXPECT_TRUE(
      judge(loops + "STRICT ? 1 - 1.25 * y[i] * y[i] * 1.25 : " + regrouped + ";").passed());
  EXPECT_THAT(notes, HasSubstr("ill-conditioned"));
  EXPECT_EQ(judge(loops + regrouped + ";").verdict, Verdict::Wrong);
}

}  // namespace
}  // namespace lw
