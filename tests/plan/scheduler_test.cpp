#include "plan/polyhedral/scheduler.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "common/nests.h"
#include "plan/normal_form.h"
#include "schedule/legality.h"

namespace lw {
namespace {

using testing::ElementsAre;

const std::string kJacobi = R"(for (int s = 0; s < m; s++) {
  for (int i = 1; i < n - 1; i++) y[i] = x[i - 1] + x[i] + x[i + 1];
  for (int i = 1; i < n - 1; i++) x[i] = y[i - 1] + y[i] + y[i + 1]; })";
const std::string kSeidel = R"(for (int s = 0; s < m; s++)
  for (int i = 1; i < n - 1; i++)
    for (int j = 1; j < n - 1; j++)
      A[i][j] = A[i - 1][j - 1] * A[i - 1][j + 1] + A[i + 1][j - 1] * A[i + 1][j + 1] + A[i][j - 1];)";
const std::string kSubstitution = R"(for (int i = 0; i < n; i++) {
  for (int j = 0; j < i; j++) x[i] -= A[i][j] * x[j];
  x[i] /= A[i][i]; })";
const std::string kThreePasses = R"({
  for (int i = 0; i < n; i++) x[i] = 2 * t[i];
  for (int i = 0; i < n - 1; i++) y[i] = x[i + 1];
  for (int i = 0; i < n - 1; i++) for (int j = 0; j < n; j++) A[i][j] = y[i]; })";

struct Scheduled {
  Schedule start;
  AffineSchedule result;

  explicit Scheduled(const std::string& loops, const SchedulerOptions& options = {})
      : start(normalise(regionOf(loops), FpMode::Strict).schedule),
        result(scheduleAffinely(start, options).value()) {
    EXPECT_THAT(faultsOf(tree()), testing::IsEmpty());
  }

  Schedule tree() const { return scheduleFromTimes(start.model, result.times); }

  /// What the loops around each statement count.
  Names loops() const {
    Names all;
    for (const Time& time : result.times) {
      Names rows;
      for (const size_t row : time.loops) rows.push_back(toString(time.rows[row]));
      all.push_back(fmt::to_string(fmt::join(rows, ", ")));
    }
    return all;
  }
};

TEST(Scheduler, SkewsAndShiftsAStencilIntoOneBand) {
  const Scheduled jacobi(kJacobi);
  EXPECT_THAT(jacobi.loops(), ElementsAre("s, i + 2 * s", "s, i + 2 * s + 1"));
  EXPECT_EQ(jacobi.result.bands.at(0).loops, 2);
  const Scheduled seidel(kSeidel);
  EXPECT_THAT(seidel.loops(), ElementsAre("s, i + s, i + j + 2 * s"));
  EXPECT_EQ(seidel.result.bands.at(0).loops, 3);
}

TEST(Scheduler, PutsAParallelLoopOutside) {
  EXPECT_THAT(
      Scheduled("for (int i = 1; i < n; i++) for (int j = 0; j < n; j++) A[i][j] += A[i - 1][j];")
          .loops(),
      ElementsAre("j, i"));
}

TEST(Scheduler, FusesAsThePolicySays) {
  const auto nests = [](FusionPolicy fusion) {
    return Scheduled(kThreePasses, {.fusion = fusion}).tree().roots.size();
  };
  EXPECT_EQ(nests(FusionPolicy::Maximal), 1);
  EXPECT_EQ(nests(FusionPolicy::Smart), 2);
  EXPECT_EQ(nests(FusionPolicy::Minimal), 3);
}

TEST(Scheduler, KeepsAnInjectedIteratorInsideOrRelaxesThat) {
  const Scheduled columns(
      kSubstitution,
      {.fusion = FusionPolicy::Minimal, .seeksBands = false, .innermost = {{0, {"i"}}}});
  EXPECT_THAT(columns.loops(), ElementsAre("j, i", "i"));
  EXPECT_THAT(columns.result.relaxed, testing::IsEmpty());
  EXPECT_THAT(Scheduled(kSeidel, {.innermost = {{0, {"s"}}}}).result.relaxed, ElementsAre(0));
}

TEST(Scheduler, KeepsTheUsersOfAScalarTogether) {
  const Scheduled scheduled(
      "for (int i = 0; i < n; i++) { double q = x[i] / t[i]; y[i] = q * q; flat[i] = q; }",
      {.fusion = FusionPolicy::Minimal});
  EXPECT_EQ(scheduled.tree().roots.size(), 1);
}

TEST(Scheduler, DeclinesLoopsThatDataEnds) {
  const NormalForm form = normalise(
      regionOf("for (int i = 0; i < n; i++) while (x[i] > 1) x[i] /= 2;"), FpMode::Strict);
  EXPECT_FALSE(scheduleAffinely(form.schedule, {}));
}

}  // namespace
}  // namespace lw
