#include "store/trial_cache.h"

#include <gmock/gmock.h>

#include <cmath>

#include "support/files.h"

namespace lw {
namespace {

struct Trials : testing::Test {
  TemporaryFolder folder;
  std::string warnings;
  TrialSubject subject{"form", "shape", "machine", "n=100", 2, 1e6};

  TrialCache cacheOf(const std::string& host) {
    return {folder.path(), host, [this](const std::string& text) { warnings += text; }};
  }

  /// Ten trials, which their estimate tells from others.
  static void fill(TrialCache& cache, const TrialSubject& subject, double estimate) {
    for (int size = 1; size <= 10; ++size)
      cache.add(subject, {{{"tile", {std::to_string(size)}}}, {}, {}, estimate, 1});
  }
};

TEST_F(Trials, ComeBackWholeOnAnotherHost) {
  const TrialRecord record{parseScript("pack S0 a[i]*'; at k\nteam 2"),
                           {{"S0.fork", -1}},
                           {{"S0.fork", -1}, {"team", 2}},
                           0.25,
                           INFINITY};
  cacheOf("login").add(subject, record);
  const std::vector<TrialRecord> records = cacheOf("node").resultsFor(subject);
  ASSERT_EQ(records.size(), 1U);
  EXPECT_EQ(records[0].script, record.script);
  EXPECT_EQ(records[0].decisions, record.decisions);
  EXPECT_EQ(records[0].settings, record.settings);
  EXPECT_EQ(records[0].estimatedSeconds, 0.25);
  EXPECT_EQ(records[0].ratio, INFINITY);
  EXPECT_EQ(warnings, "");
}

TEST_F(Trials, OfAnotherMachineAreOnlyHearsay) {
  TrialCache cache = cacheOf("host");
  fill(cache, subject, 1);
  EXPECT_TRUE(cache.hearsayFor(subject).empty());
  subject.machine = "another";
  EXPECT_TRUE(cache.resultsFor(subject).empty());
  EXPECT_EQ(cache.hearsayFor(subject).size(), 10U);
  cache.add(subject, {.isConverted = true});
  EXPECT_TRUE(cache.resultsFor(subject).empty());
}

TEST_F(Trials, HearsayComesFromTheNearestCallOfTheSameShape) {
  TrialCache cache = cacheOf("host");
  fill(cache, {"form", "other shape", "machine", "n=100", 2, 1e6}, 1);
  EXPECT_TRUE(cache.hearsayFor(subject).empty());
  fill(cache, {"similar form", "shape", "machine", "m=100", 2, 1e6}, 2);
  EXPECT_EQ(cache.hearsayFor(subject).at(0).estimatedSeconds, 2);
  fill(cache, {"form", "shape", "machine", "n=200", 2, 8e6}, 3);
  fill(cache, {"form", "shape", "machine", "n=400", 2, 64e6}, 4);
  EXPECT_EQ(cache.hearsayFor(subject).at(0).estimatedSeconds, 3);
}

}  // namespace
}  // namespace lw
