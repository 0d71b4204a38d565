// Vector code for irregular nests must match the interpreter bit for bit, and touch nothing more:
// each array lies against a page that faults. LOOPWRIGHT_TEST_SEEDS=FIRST:COUNT tries others.

#include <gmock/gmock.h>
#include <sys/mman.h>

#include <cstdio>
#include <cstring>

#include "codegen/kernel.h"
#include "codegen/masked_nests.h"
#include "frontend/clang/parse.h"
#include "ir/interpreter.h"
#include "measure/library.h"
#include "plan/space.h"
#include "schedule/legality.h"
#include "support/files.h"

namespace lw {
namespace {

constexpr size_t kPage = 4096, kRoom = 2 * kPage, kSpacing = kRoom + 2 * kPage;

class FencedMemory {
 public:
  FencedMemory(const Region& region, int n, int m, bool atPageEnd)
      : slots(region.slotCount()), region_(region) {
    pages_ =
        static_cast<char*>(mmap(nullptr, bytes(), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    const std::map<std::string, int> scalars = {{"n", n}, {"m", m}, {"step", 1 + n % 3}, {"s", 5}};
    for (size_t s = 0; s < region.scalars.size(); ++s)
      if (scalars.contains(region.scalars[s].name)) slots[s].i = scalars.at(region.scalars[s].name);
    for (size_t a = 0; a < region.arrays.size(); ++a) {
      const Array& array = region.arrays[a];
      char* room = pages_ + a * kSpacing + kPage;
      slots[region.arraySlot(a)].p = room;
      if (array.name == "none" || array.name == "never") continue;
      const size_t count = std::isupper(array.name[0]) ? n * m
                           : array.name == "rgb"       ? 4 * m
                           : array.name == "sums"      ? n
                                                       : m;
      mprotect(room, kRoom, PROT_READ | PROT_WRITE);
      rooms_.push_back(room);
      char* first = atPageEnd ? room + kRoom - count * bytesOf(array.element) : room;
      slots[region.arraySlot(a)].p = first;
      fill(array, first, count, m);
    }
  }
  FencedMemory(const FencedMemory&) = delete;
  FencedMemory& operator=(const FencedMemory&) = delete;
  ~FencedMemory() { munmap(pages_, bytes()); }

  std::string contents() const {
    std::string all;
    for (const char* room : rooms_) all.append(room, kRoom);
    for (size_t s = 0; s < region_.scalars.size(); ++s)
      if (region_.scalars[s].name == "s") all += std::to_string(static_cast<int>(slots[s].i));
    return all;
  }

  std::vector<Value> slots;

 private:
  size_t bytes() const { return (region_.arrays.size() + 1) * kSpacing; }

  static void fill(const Array& array, char* first, size_t count, int m) {
    std::mt19937 random(count + array.name[0]);
    for (size_t e = 0; e < count; ++e) {
      int64_t value = static_cast<int64_t>(random() % 40) - 3;
      if (array.name == "far") value = random() % m;
      if (array.name == "near") value = std::min<int64_t>(e + 1, m - 1);
      const double wide = (value - 15) / 4.0;
      const float narrow = wide;
      const int size = bytesOf(array.element);
      std::memcpy(first + e * size,
                  array.element == Type::F64   ? static_cast<const void*>(&wide)
                  : array.element == Type::F32 ? static_cast<const void*>(&narrow)
                                               : &value,
                  size);
    }
  }

  const Region& region_;
  char* pages_;
  std::vector<const char*> rooms_;
};

/// Gives each nest a register tile along `j`, with whichever further steps are legal.
Point vectorScript(Inventor& inventor, const Schedule& start) {
  Point point{{}, start};
  const auto attempt = [&](const Script& steps) {
    Schedule trial = point.schedule;
    try {
      for (const Step& step : steps) applyStep(trial, step);
    } catch (const ScriptError&) {
      return false;
    }
    if (!faultsOf(trial).empty()) return false;
    point.schedule = std::move(trial);
    point.script.insert(point.script.end(), steps.begin(), steps.end());
    return true;
  };
  const std::vector<Statement>& statements = start.model->statements;
  for (const Statement& statement : statements)
    if (inventor.below(4) > 0 && attempt({{"fuse", {statement.name, "i"}}}))
      attempt({{"fuse", {statement.name, "j"}}});
  for (const Statement& statement : statements) {
    const std::string &name = statement.name,
                      width = inventor.oneOf<std::string>({"2", "4", "8", "16", "16", "32"});
    const std::string tiles = "j/" + width;
    const Step tile{"tile", {name, "j", width}}, vectorize{"vectorize", {name, "j"}};
    const bool holdsColumns = inventor.below(4) == 0 &&
                              attempt({tile,
                                       {"interchange", {name, tiles, "i", "j"}},
                                       vectorize,
                                       {"accumulate", {name, statement.target.name, "at", "i"}}});
    const bool jams = !holdsColumns && inventor.below(4) == 0 &&
                      attempt({tile,
                               {"tile", {name, "i", "2"}},
                               {"interchange", {name, "i/2", tiles, "i", "j"}},
                               {"unroll", {name, "i"}},
                               vectorize});
    if (!holdsColumns && !jams) attempt({tile, vectorize});
    for (const Node* loop : loopsAround(point.schedule, &statement - statements.data()))
      if (loop->name.starts_with("j/") && inventor.below(4) > 0) {
        attempt({{"accumulate", {name, statement.target.name, "at", loop->name}}});
        break;
      }
  }
  return point;
}

void expectSameAsInterpreter(const Region& region, const std::string& code, const Target& target,
                             int seed) {
  const TemporaryFolder folder;
  static const std::map<std::string, std::string> kMachines = {
      {"sse2", "x86-64"}, {"avx", "sandybridge"}, {"avx2", "haswell"}, {"avx512", "native"}};
  const std::string machine = kMachines.at(seed % 7 == 0 ? "sse2" : target.name);
  const Toolchain toolchain{
      .compiler = {seed % 5 == 4   ? "clang-19"
                   : seed % 5 == 3 ? "g++"
                                   : "gcc"},
      .flags = {seed % 3 ? "-O1" : "-O3", "-ffp-contract=off", "-march=" + machine}};
  const auto path = folder.path() / "kernel.so";
  ASSERT_EQ(buildLibrary(librarySource({code}), toolchain, path, 300), std::nullopt);
  const Library library(path);
  for (const auto& [n, m] :
       {std::pair{9, 71}, {13, 35}, {5, 64}, {20, 17}, {3, 1}, {1, 9}, {7, 2}}) {
    for (const bool atPageEnd : {false, true}) {
      FencedMemory wanted(region, n, m, atPageEnd), got(region, n, m, atPageEnd);
      interpret(region, wanted.slots);
      ASSERT_TRUE(library.run(got.slots.data(), 1 + n % 4, 0));
      ASSERT_TRUE(got.contents() == wanted.contents()) << "n = " << n << ", m = " << m;
    }
  }
}

void tryNests(bool indirect, int firstSeed) {
  int first = 0, count = 12, vectorised = 0;
  if (const char* seeds = std::getenv("LOOPWRIGHT_TEST_SEEDS")) {
    ASSERT_EQ(std::sscanf(seeds, "%d:%d", &first, &count), 2);
  }
  for (int seed = firstSeed + first; seed < firstSeed + first + count; ++seed) {
    MaskedNestInventor inventor(seed, indirect);
    const std::string source = inventor.function();
    const Region region = parseRegions(source).at(0);
    Space space{
        {},
        {Target::named(inventor.oneOf<std::string>({"sse2", "avx", "avx2", "avx512", "avx512"})),
         4}};
    try {
      space.form = normalise(region, FpMode::Strict);
    } catch (const Refusal&) {
      continue;
    }
    const Point point =
        seed % 4 == 0 ? space.random(seed) : vectorScript(inventor, space.form.schedule);
    const std::string trace = fmt::format("seed {}\n{}{}{}", seed, source, toString(point.script),
                                          toString(point.schedule));
    SCOPED_TRACE(trace);
    const Target& target = space.conditions.target;
    const std::string code = printKernel(point.schedule, target, kKernelName, false);
    expectSameAsInterpreter(region, code, target, seed);
    vectorised += std::ranges::count(point.script, "vectorize", &Step::primitive) > 0;
  }
  EXPECT_GT(vectorised, count / 3);
}

/// With gcc -O3, for SSE2. Returns the kernel.
std::string expectSameUnder(const std::string& script, const std::string& body) {
  const Region region = parseRegions(MaskedNestInventor::functionAround(body)).at(0);
  Schedule schedule = normalise(region, FpMode::Strict).schedule;
  for (const Step& step : parseScript(script)) applyStep(schedule, step);
  EXPECT_THAT(faultsOf(schedule), testing::IsEmpty());
  const Target target = Target::named("sse2");
  std::string code = printKernel(schedule, target, kKernelName, false);
  expectSameAsInterpreter(region, code, target, 0);
  return code;
}

const std::string kOneRow = "tile S0 j 8\nvectorize S0 j";
const std::string kTwoRows =
    "tile S0 j 4\ntile S0 i 2\ninterchange S0 i/2 j/4 i j\nunroll S0 i\nvectorize S0 j";

TEST(VectorCode, EndsRowsWithOverlappingTiles) {
  const std::string stencil =
      "if (j > 0 && j < m - 1) Y[i * m + j] = X[i * m + j - 1] - X[i * m + j + 1];";
  const std::vector<std::pair<std::string, std::string>> cases = {
      {kOneRow, stencil},
      {kTwoRows, stencil},
      {"tile S0 j 32 8\nvectorize S0 j", stencil},
      {"skew S0 j i 1\ntile S0 j 16 4\nvectorize S0 j", stencil},
      {kOneRow, "if (j >= i && 2 * j <= 7 * i + 9) Y[i * m + j] = x[m - 1 - j];"},
      {kTwoRows, "if (j > 2) x[j] = X[i * m + j];"}};
  for (const auto& [script, body] : cases) {
    SCOPED_TRACE(script + "\n" + body);
    EXPECT_THAT(expectSameUnder(script, body), testing::HasSubstr("lw_moved"));
  }
}

TEST(VectorCode, OverlapsNoTileThatWouldMissOrSpoilAPoint) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {kOneRow, "Y[i * m + j] += x[j];"},
      {kOneRow, "if (j < m - 1) Y[i * m + j] = Y[i * m + j + 1];"},
      {kOneRow, "if (Y[i * m + j] < 0) Y[i * m + j] = x[j];"},
      {kTwoRows, "if (j >= i) Y[i * m + j] = x[j];"}};
  for (const auto& [script, body] : cases) {
    SCOPED_TRACE(script + "\n" + body);
    EXPECT_THAT(expectSameUnder(script, body), testing::Not(testing::HasSubstr("lw_moved")));
  }
}

TEST(VectorCode, SurvivesGccsLoopDistribution) {
  const std::string update =
      "{ int from = j > 0 && K[i * m + j] > 9 ? j - 1 : j; K[i * m + j] = 1; Y[i * m + j] += "
      "x[from]; }";
  expectSameUnder("fuse S0 i\nfuse S0 j", "if (i < 2) " + update + " else if (j != i) " + update);
}

TEST(VectorCode, SurvivesGccsSelectionsOnSse2) {
  expectSameUnder("tile S0 j 4\nvectorize S0 j",
                  "if (rgb[3 * near[j] + 1] != 3) Y[i * m + j] = d[j] <= 0.5f ? d[j] : 0.5f;\n"
                  "else Y[i * m + j] = x[j > 0 && x[j] > 0 ? j - 1 : j] < x[j / 2] ? x[j > 0 && "
                  "x[j] > 0 ? j - 1 : j] : x[j / 2];");
}

/// Fuses the statements, gives them tiles of that width, and says whether their stores are woven.
bool isWoven(const std::string& body, const std::string& width, const Target& target, int seed) {
  const Region region = parseRegions(MaskedNestInventor::functionAround(body)).at(0);
  Schedule schedule = normalise(region, FpMode::Strict).schedule;
  for (const size_t depth : {0, 1})
    while (statementsIn(*loopsAround(schedule, 0)[depth]).size() <
           schedule.model->statements.size())
      applyStep(schedule, {"fuse", {"S0", depth == 0 ? "i" : "j"}});
  applyStep(schedule, {"tile", {"S0", "j", width}});
  applyStep(schedule, {"vectorize", {"S0", "j"}});
  EXPECT_THAT(faultsOf(schedule), testing::IsEmpty());
  const std::string code = printKernel(schedule, target, kKernelName, false);
  expectSameAsInterpreter(region, code, target, seed);
  return code.find("weave") != std::string::npos;
}

TEST(VectorCode, WeavesTheStoresOfShortRecords) {
  int seed = 0;
  for (const char* array : {"Y", "D", "U"}) {
    for (const int length : {2, 3, 4}) {
      std::string stores;
      for (int c = 0; c < length; ++c)
        stores += fmt::format("{0}[i * m + {1} * j + {2}] += rgb[j + {2}] & 15;", array, length, c);
      const std::string body = fmt::format("if ({0} * j + {0} <= m) {{ {1} }}", length, stores);
      SCOPED_TRACE(body);
      ++seed;
      EXPECT_TRUE(isWoven(body, "8", Target::named(seed % 2 ? "sse2" : "avx2"), seed));
    }
  }
}

TEST(VectorCode, WeavesNoRecordThatIsWrittenInPartOrReadPastItsEnd) {
  for (const char* second : {"if (x[j] > 0) Y[i * m + 2 * j + 1] = 3;",
                             "Y[i * m + 2 * j + 1] = Y[i * m + 2 * j + 3];"}) {
    const std::string body =
        fmt::format("if (2 * j + 3 < m) {{ Y[i * m + 2 * j] = x[j]; {} }}", second);
    EXPECT_FALSE(isWoven(body, "8", Target::named("sse2"), 1)) << body;
  }
}

TEST(VectorCode, Conditions) { tryNests(false, 0); }
TEST(VectorCode, IndirectSubscripts) { tryNests(true, 1'000'000); }

}  // namespace
}  // namespace lw
