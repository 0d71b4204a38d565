#include "support/target.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <vector>

#include "support/error.h"

namespace lw {
namespace {

constexpr std::array<std::string_view, 3> kFpModes = {"strict", "reorder", "fast"};

const std::array<Target, 8>& allTargets() {
  static const std::array<Target, 8> kTargets = {{
      {"sse2", 16, 16, false},
      {"avx", 32, 16, false},
      {"avx2", 32, 16, true, 32 << 10, 512 << 10},
      {"avx512", 64, 32, true, 32 << 10, 1 << 20},
      {"neon", 16, 32, true, 64 << 10, 512 << 10},
      {"sve", 32, 32, true, 64 << 10, 1 << 20},
      {"rvv", 32, 16, true},  // Pairs of registers, where they have only 16 bytes.
      {"generic", 16, 16, false},
  }};
  return kTargets;
}

}  // namespace

Target Target::named(std::string_view name) {
  for (const Target& target : allTargets())
    if (target.name == name) return target;
  throw UsageError(
      fmt::format("unknown target '{}'; use one of {}", name, fmt::join(names(), ", ")));
}

std::vector<std::string> Target::names() {
  std::vector<std::string> names(allTargets().size());
  std::ranges::transform(allTargets(), names.begin(), &Target::name);
  return names;
}

std::string_view toString(FpMode mode) { return kFpModes.at(static_cast<size_t>(mode)); }

FpMode parseFpMode(std::string_view name) {
  for (size_t i = 0; i < kFpModes.size(); ++i)
    if (kFpModes[i] == name) return static_cast<FpMode>(i);
  throw UsageError(fmt::format("unknown floating-point mode '{}'; use one of {}", name,
                               fmt::join(kFpModes, ", ")));
}

}  // namespace lw
