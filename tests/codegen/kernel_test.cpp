// Kernels of random nests, under random legal scripts, must match the interpreter bit for bit.
// LOOPWRIGHT_TEST_SEEDS=FIRST:COUNT tries others.

#include "codegen/kernel.h"

#include <gmock/gmock.h>

#include <cmath>
#include <cstdio>
#include <cstring>

#include "codegen/as_written.h"
#include "codegen/entangled_nests.h"
#include "codegen/random_nests.h"
#include "frontend/clang/parse.h"
#include "ir/interpreter.h"
#include "measure/library.h"
#include "plan/space.h"
#include "schedule/apply.h"
#include "support/files.h"

namespace lw {
namespace {

/// Everything that a nest can reach.
template <class T>
struct Memory {
  std::map<std::string, std::vector<T>> arrays;
  std::vector<T*> rows;
  std::vector<Value> slots;

  Memory(const Region& region, int n, int m) : slots(region.slotCount()) {
    std::mt19937 random(n * kSide + m);
    const auto next = [&] {
      return static_cast<T>(random() % 2000) / T{std::is_integral_v<T> ? 300 : 1997};
    };
    const std::map<std::string, int> sizes = {{"n", n}, {"m", m}, {"ld", kSide}};
    for (size_t s = 0; s < region.scalars.size(); ++s) {
      const Scalar& scalar = region.scalars[s];
      if (sizes.contains(scalar.name))
        slots[s].i = sizes.at(scalar.name);
      else if (scalar.type == Type::F64)
        slots[s].f64 = 0.75;
      else if (scalar.type == Type::F32)
        slots[s].f32 = 0.75F;
      else
        slots[s].i = 3;
    }
    for (size_t a = 0; a < region.arrays.size(); ++a) {
      std::vector<T>& values = arrays[region.arrays[a].name];
      values.resize(size_t{kSide} * kSide);
      std::ranges::generate(values, next);
      slots[region.arraySlot(a)].p = values.data();
      if (!region.arrays[a].rowPointers) continue;
      for (int row = 0; row < kSide; ++row)
        rows.push_back(&values[(row * 5 % kSide) * size_t{kSide}]);
      slots[region.arraySlot(a)].p = static_cast<void*>(rows.data());
    }
  }

  /// The arrays, then `s`.
  std::vector<T> contents(const Region& region) const {
    std::vector<T> all;
    for (const auto& entry : arrays)
      all.insert(all.end(), entry.second.begin(), entry.second.end());
    for (size_t s = 0; s < region.scalars.size(); ++s)
      if (region.scalars[s].written) std::memcpy(&all.emplace_back(), &slots[s], sizeof(T));
    return all;
  }
};

template <class T>
bool isSame(T a, T b) {
  return (a == b && std::signbit(a) == std::signbit(b)) || (std::isnan(a) && std::isnan(b));
}

template <class T>
void expectSameAsInterpreter(const Region& region, const std::string& code, int seed) {
  const TemporaryFolder folder;
  // One process cannot hold both compilers' OpenMP.
  const bool isGcc = seed % 5 != 4;
  const Toolchain toolchain{.compiler = {isGcc ? "gcc" : "clang-19"},
                            .flags = {seed % 3 ? "-O1" : "-O3", "-ffp-contract=off"},
                            .openmp = isGcc};
  const auto path = folder.path() / "kernel.so";
  ASSERT_EQ(buildLibrary(librarySource({code}), toolchain, path, 300), std::nullopt);
  const Library library(path);
  for (const auto& [n, m] :
       {std::pair{kLargestSize, 19}, {13, 26}, {16, 16}, {1, 9}, {0, 4}, {5, 0}}) {
    Memory<T> wanted(region, n, m), got(region, n, m);
    interpret(region, wanted.slots);
    ASSERT_TRUE(library.run(got.slots.data(), 1 + n % 4, 0));
    ASSERT_TRUE(std::ranges::equal(got.contents(region), wanted.contents(region), isSame<T>))
        << "n = " << n << ", m = " << m;
  }
}

/// The first of them, and how many.
std::pair<int, int> seedsToTry(int usualCount) {
  int first = 0, count = usualCount;
  if (const char* seeds = std::getenv("LOOPWRIGHT_TEST_SEEDS")) {
    EXPECT_EQ(std::sscanf(seeds, "%d:%d", &first, &count), 2);
  }
  return {first, count};
}

/// Unsigned sums are exact in any order, so they test regrouping; floats test that there is none.
template <class T>
void tryNests(const std::string& type, FpMode fp, int firstSeed, bool isAffine = false) {
  const auto [first, count] = seedsToTry(isAffine ? 20 : 40);
  int transformed = 0;
  for (int seed = firstSeed + first; seed < firstSeed + first + count; ++seed) {
    Inventor inventor(seed);
    const std::string source = inventor.function(type);
    const Region region = parseRegions(source).at(0);
    Space space{{}, {Target::named(inventor.oneOf<std::string>({"sse2", "avx2", "avx512"})), 4}};
    try {
      space.form = normalise(region, fp);
    } catch (const Refusal&) {
      SCOPED_TRACE(source);
      expectSameAsInterpreter<T>(region, printAsWritten(region, kKernelName), seed);
      continue;
    }
    if (space.form.schedule.roots.empty()) continue;
    const Point point = isAffine        ? inventor.randomScript(space.form.schedule, 4 + seed % 12)
                        : seed % 8 == 0 ? space.resolve({})
                        : seed % 2 == 0 ? space.random(seed)
                                        : inventor.randomScript(space.form.schedule);
    SCOPED_TRACE(fmt::format("seed {}\n{}{}{}", seed, source, toString(point.script),
                             toString(point.schedule)));
    expectSameAsInterpreter<T>(
        region, printKernel(point.schedule, space.conditions.target, kKernelName, false), seed);
    transformed += !point.script.empty();
  }
  EXPECT_GT(transformed, count / 2);
}

template <class T>
void tryEntangledNests(const std::string& type, FpMode fp, int firstSeed) {
  const auto [first, count] = seedsToTry(16);
  int transformed = 0;
  for (int seed = firstSeed + first; seed < firstSeed + first + count; ++seed) {
    Inventor inventor(seed);
    const std::string source = Inventor::function(type, EntangledInventor(inventor).body(seed));
    const Region region = parseRegions(source).at(0);
    const Target target = Target::named(inventor.oneOf<std::string>({"sse2", "avx2", "avx512"}));
    const Space space{normalise(region, fp), {target, 4}};
    const Point point = inventor.below(5) == 0 ? space.resolve({}) : space.random(seed);
    SCOPED_TRACE(fmt::format("seed {}\n{}{}", seed, source, toString(point.script)));
    const Schedule replayed = applyScript(space.form.schedule, point.script);
    expectSameAsInterpreter<T>(region, printKernel(replayed, target, kKernelName, false), seed);
    transformed += !point.script.empty();
  }
  EXPECT_GT(transformed, count / 2);
}

TEST(EntangledNests, Unsigned) { tryEntangledNests<unsigned>("unsigned", FpMode::Reorder, 0); }
TEST(EntangledNests, StrictDouble) {
  tryEntangledNests<double>("double", FpMode::Strict, 1'000'000);
}
TEST(RandomNests, Unsigned) { tryNests<unsigned>("unsigned", FpMode::Reorder, 0); }
TEST(RandomNests, StrictDouble) { tryNests<double>("double", FpMode::Strict, 1'000'000); }
TEST(RandomNests, StrictFloat) { tryNests<float>("float", FpMode::Strict, 2'000'000); }
TEST(AffineScripts, Unsigned) { tryNests<unsigned>("unsigned", FpMode::Reorder, 3'000'000, true); }
TEST(AffineScripts, StrictDouble) { tryNests<double>("double", FpMode::Strict, 4'000'000, true); }

}  // namespace
}  // namespace lw
