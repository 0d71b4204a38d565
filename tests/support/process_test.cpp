#include "support/process.h"

#include <gmock/gmock.h>

#include <thread>

#include "support/error.h"
#include "support/files.h"
#include "support/interrupt.h"

namespace lw {
namespace {

Outcome shell(const std::string& script, std::optional<double> timeout = {}) {
  return run({.words = {"sh", "-c", script}, .capture = true, .timeoutSeconds = timeout});
}

TEST(Process, KeepsStreamsAndStatusApart) {
  const Outcome outcome = shell("echo out; echo err >&2; cat; exit 3");
  EXPECT_EQ(outcome.output, "out\n");
  EXPECT_EQ(outcome.errors, "err\n");
  EXPECT_EQ(describe(outcome), "exited with status 3");
}

TEST(Process, PassesWordsAsTheyAre) {
  const std::string word = "$(true) 'a b' *";
  EXPECT_EQ(run({.words = {"printf", "%s", word}, .capture = true}).output, word);
}

TEST(Process, ReplacesVariablesOfOurs) {
  EXPECT_EQ(run({{"printenv", "HOME"}, {{"HOME", "/elsewhere"}}, true}).output, "/elsewhere\n");
}

TEST(Process, DrainsMoreThanAPipeHolds) {
  const Outcome outcome = shell("head -c 300000 /dev/zero >&2; head -c 500000 /dev/zero");
  EXPECT_EQ(outcome.errors.size(), 300000U);
  EXPECT_EQ(outcome.output.size(), 500000U);
}

TEST(Process, ReportsASignalAsAShellDoes) {
  const Outcome outcome = shell("kill -TERM $$");
  EXPECT_EQ(outcome.signal, SIGTERM);
  EXPECT_EQ(outcome.status, 128 + SIGTERM);
}

TEST(Process, NamesAProgramThatIsMissing) {
  EXPECT_THAT([] { run({{"no-such-program"}}); },
              testing::ThrowsMessage<InputError>(testing::HasSubstr("no-such-program")));
}

TEST(Process, TimeoutKillsWhatTheChildStarted) {
  const TemporaryFolder folder;
  const std::filesystem::path trace = folder.path() / "trace";
  const Outcome outcome = run({.words = {"sh", "-c", "(sleep 1; touch \"$0\") & wait", trace},
                               .capture = true,
                               .timeoutSeconds = 0.05});
  EXPECT_TRUE(outcome.timedOut);
  std::this_thread::sleep_for(std::chrono::milliseconds(1300));
  EXPECT_FALSE(std::filesystem::exists(trace));
}

TEST(Process, DeferredInterruptEndsATimedCommand) {
  const DeferredInterrupts interrupts;
  const Outcome outcome = shell("kill -INT $PPID; sleep 60", 60);
  EXPECT_EQ(pendingInterrupt(), SIGINT);
  EXPECT_EQ(outcome.signal, SIGKILL);
  EXPECT_FALSE(outcome.timedOut);
}

}  // namespace
}  // namespace lw
