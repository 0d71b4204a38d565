#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace lw {

constexpr int64_t kCacheLine = 64;  ///< In bytes.

/// What the planner and the code generator know of a processor. Cache sizes are typical of the
/// instruction set, not read from the build machine, so that builds are reproducible.
struct Target {
  std::string name;
  int vectorBytes = 16;
  int vectorRegisters = 16;
  bool hasFma = false;
  int64_t l1Bytes = 32 << 10;
  int64_t l2Bytes = 256 << 10;
  int64_t l3Bytes = 8 << 20;

  bool vectorFillsLine() const { return vectorBytes >= kCacheLine; }

  /// By a name that --target takes. Throws UsageError for any other.
  static Target named(std::string_view name);
  static std::vector<std::string> names();
};

/// Elements at most this far apart are moved in whole vectors and shuffled. Past it, a gather costs
/// less.
constexpr int64_t kLongestShuffledStride = 4;

/// What may happen to floating-point arithmetic; see docs/results.md.
enum class FpMode { Strict, Reorder, Fast };

std::string_view toString(FpMode mode);
/// Throws UsageError for an unknown name.
FpMode parseFpMode(std::string_view name);

}  // namespace lw
