#include "measure/roofs.h"

#include <algorithm>
#include <array>
#include <barrier>
#include <cstring>
#include <numeric>
#include <span>
#include <thread>
#include <vector>

#include "support/clock.h"

namespace lw {
namespace {

constexpr double kLeastBytes = 16 << 10, kMostBytes = 256 << 20;
constexpr double kSecondsOfARound = 0.002;
constexpr int kRounds = 4;
constexpr size_t kLinesBetweenClocks = 1 << 14;
/// Enough to hide the latency of two units, in sixteen registers.
constexpr int kChains = 12;

struct alignas(64) Line {
  std::array<double, 8> values;
};

using Doubles16 = double __attribute__((vector_size(16)));
using Doubles32 = double __attribute__((vector_size(32)));
using Doubles64 = double __attribute__((vector_size(64)));

/// Reads the lines, or does arithmetic if there are none. Returns the bytes or the operations.
template <class Vector>
[[gnu::always_inline]] inline double exercise(std::span<const Line> lines) {
  constexpr int kSteps = 2000, kLanes = sizeof(Vector) / sizeof(double);
  volatile double opaque = 0.5;
  const Vector half = Vector() + opaque;
  std::array<Vector, kChains> chains;
#pragma GCC unroll 16
  for (int c = 0; c < kChains; ++c) chains[c] = half + c;
  for (int step = 0; step < kSteps && lines.empty(); ++step) {
#pragma GCC unroll 16
    for (Vector& chain : chains) chain = chain * half + half;
  }
  // Several streams keep more misses in flight than one does.
  constexpr size_t kStreams = 8;
  const size_t length = lines.size() / kStreams * sizeof(Line);
  const auto* memory = reinterpret_cast<const char*>(lines.data());
  for (size_t offset = 0; offset < length; offset += sizeof(Vector)) {
#pragma GCC unroll 16
    for (size_t stream = 0; stream < kStreams; ++stream) {
      Vector loaded;
      std::memcpy(&loaded, memory + stream * length + offset, sizeof loaded);
      chains[stream] += loaded;
    }
  }
  Vector sum = {};
#pragma GCC unroll 16
  for (const Vector& chain : chains) sum += chain;
  for (int lane = 0; lane < kLanes; ++lane) opaque = sum[lane];
  return lines.empty() ? 2.0 * kSteps * kChains * kLanes : 1.0 * kStreams * length;
}

using Exercise = double (*)(std::span<const Line>);

double exercise16(std::span<const Line> lines) { return exercise<Doubles16>(lines); }

#ifdef __x86_64__
[[gnu::target("avx2,fma")]] double exercise32(std::span<const Line> lines) {
  return exercise<Doubles32>(lines);
}
[[gnu::target("avx512f")]] double exercise64(std::span<const Line> lines) {
  return exercise<Doubles64>(lines);
}
#endif

Exercise exerciseFor([[maybe_unused]] int vectorBytes) {
#ifdef __x86_64__
  if (vectorBytes >= 64 && __builtin_cpu_supports("avx512f")) return exercise64;
  if (vectorBytes >= 32 && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
    return exercise32;
#endif
  return exercise16;
}

/// What all threads do in a second, in the best of some rounds that they start together.
double rateOf(Exercise run, int threads, double bytes) {
  std::vector<std::array<double, kRounds>> done(threads);
  std::vector<double> marks;
  marks.reserve(kRounds + 1);
  std::barrier line(threads, [&]() noexcept { marks.push_back(now()); });
  const auto work = [&](int thread) {
    // An odd number of lines in each stream keeps them in different sets of a cache.
    const auto count = static_cast<size_t>(bytes / threads / sizeof(Line));
    const std::vector<Line> lines(bytes > 0 ? count | 8 : 0, Line{{1}});
    const size_t passes = lines.empty() ? 1 : 1 + kLinesBetweenClocks / lines.size();
    line.arrive_and_wait();
    for (double& amount : done[thread]) {
      double sum = 0;
      for (const double end = now() + kSecondsOfARound; now() < end;)
        for (size_t pass = 0; pass < passes; ++pass) sum += run(lines);
      amount = sum;
      line.arrive_and_wait();
    }
  };
  {
    std::vector<std::jthread> team;
    team.reserve(threads);
    for (int thread = 0; thread < threads; ++thread) team.emplace_back(work, thread);
  }
  double best = 0;
  for (int round = 0; round < kRounds; ++round) {
    double total = 0;
    for (const auto& amounts : done) total += amounts[round];
    best = std::max(best, total / (marks[round + 1] - marks[round]));
  }
  return best;
}

}  // namespace

Roofs measureRoofs(int threads, int vectorBytes, double footprint) {
  const Exercise run = exerciseFor(vectorBytes);
  return {rateOf(run, threads, 0),
          rateOf(run, threads, std::clamp(footprint, kLeastBytes, kMostBytes))};
}

}  // namespace lw
