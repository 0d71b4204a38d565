#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace lw {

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

  /// One of sse2, avx, avx2, avx512, neon or generic. Throws UsageError for any other name.
  static Target named(std::string_view name);
};

/// What may happen to floating-point arithmetic; see docs/results.md.
enum class FpMode { Strict, Reorder, Fast };

std::string_view toString(FpMode mode);
/// Throws UsageError for an unknown name.
FpMode parseFpMode(std::string_view name);

}  // namespace lw
