#include "store/schedules_file.h"

#include <gmock/gmock.h>

#include <thread>

#include "support/files.h"

namespace lw {
namespace {

using testing::HasSubstr;

constexpr const char* kKey =
    "region 00000000000000aa target=avx2 compiler=gcc-12 fp=reorder threads=2 size=9";

Entry entryOf(int sizeClass, std::string_view script) {
  return {.key = {"00000000000000aa", "avx2", "gcc-12", FpMode::Reorder, 2, sizeClass},
          .origin = "gemm.c kernel",
          .gain = 21.5,
          .script = parseScript(script)};
}

struct SchedulesFile : testing::Test {
  TemporaryFolder folder;
  std::filesystem::path path = folder.path() / kSchedulesFileName;
  std::string key = kKey;

  void expectDamage(const std::string& text, const std::string& message) {
    writeFile(path, text);
    const auto namesIt = testing::ThrowsMessage<InputError>(HasSubstr(path.string() + message));
    EXPECT_THAT([&] { readSchedules(path); }, namesIt);
    EXPECT_THAT([&] { updateSchedules(path, entryOf(1, "")); }, namesIt);
    EXPECT_EQ(readFile(path), text);
  }
};

TEST_F(SchedulesFile, ReadsWhatItWroteInOrderOfKeys) {
  EXPECT_TRUE(readSchedules(path).empty());
  updateSchedules(path, entryOf(10, ""));
  updateSchedules(path, entryOf(9, "tile S1 i 96 6\nparallel S1 i"));
  const std::vector<Entry> entries = readSchedules(path);
  ASSERT_EQ(entries.size(), 2U);
  EXPECT_EQ(toString(entries[0].key), key);
  EXPECT_EQ(toString(entries[0].script), "tile S1 i 96 6\nparallel S1 i\n");
  EXPECT_EQ(entries[0].origin, "gemm.c kernel");
  EXPECT_EQ(entries[0].gain, 21.5);
  EXPECT_LT(entries[0].line, entries[1].line);
  EXPECT_TRUE(entries[1].script.empty());
}

TEST_F(SchedulesFile, KeepsATeam) {
  Entry entry = entryOf(9, "parallel S0 i");
  entry.team = 3;
  updateSchedules(path, entry);
  EXPECT_EQ(readSchedules(path).at(0).team, 3);
  EXPECT_EQ(readSchedules(path).at(0).script, entry.script);
  updateSchedules(path, entryOf(9, "parallel S0 i"));
  EXPECT_EQ(readSchedules(path).at(0).team, 0);
}

TEST_F(SchedulesFile, AConflictSpoilsOnlyTheEntriesThatItTouches) {
  const auto entry = [](int size) { return toString(entryOf(size, "").key) + "\n  fuse a\n"; };
  const auto sizesLeft = [&](const std::string& ours, const std::string& theirs) {
    writeFile(path, "version 1\n" + entry(1) + entry(2) + "<<<<<<< ours\n" + ours + "=======\n" +
                        theirs + ">>>>>>> theirs\n  fuse z\n" + entry(5));
    const UsableSchedules usable = readUsableSchedules(path);
    EXPECT_EQ(usable.conflicts, std::vector{6});
    std::string sizes;
    for (const Entry& each : usable.entries) {
      EXPECT_EQ(toString(each.script), "fuse a\n");
      sizes += std::to_string(each.key.sizeClass);
    }
    return sizes;
  };
  EXPECT_EQ(sizesLeft(entry(3), entry(4)), "125");
  EXPECT_EQ(sizesLeft("  fuse b\n", "  fuse c\n"), "15");
  EXPECT_EQ(sizesLeft(entry(3), "  fuse c\n"), "15");
  EXPECT_EQ(sizesLeft("", entry(4)), "15");
  EXPECT_EQ(sizesLeft(entry(3), ""), "15");
}

TEST_F(SchedulesFile, ToleratesWhatEditorsDo) {
  writeFile(path,
            "\xEF\xBB\xBFversion\t1\r\n\r\n" + key + " \r\n\ttile\tS1 i 8 # why\r\n\r\nfuse a");
  EXPECT_EQ(toString(readSchedules(path).at(0).script), "tile S1 i 8\nfuse a\n");
}

TEST_F(SchedulesFile, KeepsCommentsWhenAScriptIsReplaced) {
  writeFile(path,
            "# head\nversion 1\n# above\n" + key + "\n  # inside\n  fuse a # beside\n# tail\n");
  updateSchedules(path, entryOf(9, "fuse b"));
  EXPECT_EQ(readFile(path), "# head\nversion 1\n\n# above\n# inside\n# beside\n" + key +
                                "\n  origin gemm.c kernel\n  gain 21.50\n  fuse b\n\n# tail\n");
}

TEST_F(SchedulesFile, LeavesTheLinesOfOtherEntriesAndOfAScriptThatStays) {
  const std::string steps = "\tfuse   a # mine\n";
  writeFile(path, "version 1\n" + key + "\n" + steps);
  updateSchedules(path, entryOf(3, "fuse b"));
  updateSchedules(path, entryOf(9, "fuse a"));
  EXPECT_THAT(readFile(path), testing::EndsWith("gain 21.50\n" + steps));
}

TEST_F(SchedulesFile, AnOriginCannotAddLines) {
  Entry entry = entryOf(9, "");
  entry.origin = "a#b\nfuse.c";
  updateSchedules(path, entry);
  EXPECT_EQ(readSchedules(path).at(0).origin, "a?b?fuse.c");
  EXPECT_TRUE(readSchedules(path).at(0).script.empty());
}

TEST_F(SchedulesFile, NamesDamageAndLeavesIt) {
  const std::string start = "version 1\n" + key;
  expectDamage("hello\n", ":1: not a schedules file");
  expectDamage("version 2\n", ":1: version 2 needs a newer");
  expectDamage("version 1\nfuse a\n", ":2: expected 'region'");
  expectDamage(start + "\n<<<<<<< HEAD\n", ":3: unresolved merge conflict");
  expectDamage(start + "\n" + key, ":3: the entry at line 2 has the same key");
  expectDamage(start + " colour=red", ":2: unknown field 'colour'");
  expectDamage(start + "x", ":2: '9x' is not a size class");
  expectDamage(start.substr(0, 50), ":2: ");
  expectDamage(start + "\n  gain much", ":3: 'much' is not a gain");
  expectDamage(start + "\n" + std::string(9, '\0'), ":3: this line is not text");
}

TEST_F(SchedulesFile, WritersAtOnceLoseNothing) {
  {
    std::vector<std::jthread> writers;
    writers.reserve(16);
    for (int i = 0; i < 16; ++i)
      writers.emplace_back([this, i] { updateSchedules(path, entryOf(i, "fuse a")); });
  }
  EXPECT_EQ(readSchedules(path).size(), 16U);
}

TEST_F(SchedulesFile, RefusesAFolderThatIsMissing) {
  EXPECT_THROW(checkUpdatable(folder.path() / "missing" / "file"), InputError);
}

TEST_F(SchedulesFile, TheNearestOneIsFound) {
  std::filesystem::create_directories(folder.path() / "a/b");
  writeFile(path, "");
  EXPECT_EQ(findSchedulesFile(folder.path() / "a/b/x.c"), path);
  writeFile(folder.path() / "a" / kSchedulesFileName, "");
  EXPECT_EQ(findSchedulesFile(folder.path() / "a/b/x.c"), folder.path() / "a" / kSchedulesFileName);
  EXPECT_EQ(findSchedulesFile(folder.path() / "a/../x.c"), path);
}

TEST(Entries, MatchInAllButThreadsAndSize) {
  std::vector<Entry> entries = {entryOf(3, ""), entryOf(9, ""), entryOf(9, ""), entryOf(9, "")};
  entries[1].key.threads = 64;
  entries[2].key.compiler = "clang-19";
  entries[3].key.fp = FpMode::Strict;
  const Toolchain toolchain{.identity = "gcc-12", .target = Target::named("avx2")};
  EXPECT_EQ(entriesFor(entries, "00000000000000aa", toolchain).size(), 2U);
  EXPECT_TRUE(entriesFor(entries, "00000000000000ab", toolchain).empty());
}

}  // namespace
}  // namespace lw
