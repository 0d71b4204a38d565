#include "codegen/targets.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <span>

#include "codegen/dispatch.h"
#include "codegen/kernel.h"
#include "codegen/vector_helpers.h"
#include "support/error.h"
#include "support/text.h"

namespace lw {
namespace {

/// A target has the features of its row, and of all rows above it.
struct FeatureRow {
  std::string_view target, feature, macro;
};
constexpr std::array<FeatureRow, 12> kFeatures = {{
    {"sse2", "sse2", "__SSE2__"},
    {"avx", "sse3", "__SSE3__"},
    {"avx", "ssse3", "__SSSE3__"},
    {"avx", "sse4.1", "__SSE4_1__"},
    {"avx", "sse4.2", "__SSE4_2__"},
    {"avx", "avx", "__AVX__"},
    {"avx2", "avx2", "__AVX2__"},
    {"avx2", "fma", "__FMA__"},
    {"avx512", "avx512f", "__AVX512F__"},
    {"avx512", "avx512vl", "__AVX512VL__"},
    {"avx512", "avx512bw", "__AVX512BW__"},
    {"avx512", "avx512dq", "__AVX512DQ__"},
}};

std::span<const FeatureRow> featuresOf(const Target& target) {
  const auto last =
      std::ranges::find(kFeatures.rbegin(), kFeatures.rend(), target.name, &FeatureRow::target);
  if (last == kFeatures.rend())
    throw UsageError(fmt::format(
        "target '{}' cannot be chosen at run time; a list takes sse2, avx, avx2 and avx512",
        target.name));
  return {kFeatures.begin(), last.base()};
}

std::string withSuffix(std::string_view code, const std::set<std::string>& names,
                       const std::string& suffix) {
  std::string result;
  while (!code.empty()) {
    const size_t length = std::ranges::find_if_not(code, isWordCharacter) - code.begin();
    const std::string word(code.substr(0, std::max<size_t>(length, 1)));
    result += names.contains(word) ? word + suffix : word;
    code.remove_prefix(word.size());
  }
  return result;
}

/// The kernel gets helpers of its own, as the preprocessor picks their forms where they stand.
std::string withOwnHelpers(const std::string& kernel, const std::string& name) {
  static const std::set<std::string> kShared = identifiersIn(printFilePrefix({}));
  const std::string helpers = defineVectorHelpers(identifiersIn(kernel));
  std::set<std::string> own = identifiersIn(helpers);
  std::erase_if(own, [](const std::string& word) {
    return !(word.starts_with("lw_") || word.starts_with("LW_")) || kShared.contains(word);
  });
  // The vector types are made by pasting, so their names stand nowhere in the shared text.
  std::erase_if(own, [](const std::string& word) {
    return word.rfind('_') == 2 && word.find('x') != std::string::npos &&
           std::isdigit(static_cast<unsigned char>(word.back()));
  });
  return withSuffix(helpers + kernel, own, "_of_" + name);
}

}  // namespace

std::vector<std::string> widestFirst(std::vector<std::string> targets) {
  std::ranges::sort(targets, std::greater(),
                    [](const std::string& name) { return featuresOf(Target::named(name)).size(); });
  return targets;
}

std::string testForTarget(const Target& target) {
  return fmt::format("lw_best_target() >= LW_TARGET_{}", target.name);
}

// Neither Clang nor g++ defines a target's macros at a pragma, so they are defined by hand.
std::string printKernelFor(const Schedule& schedule, const Toolchain& toolchain,
                           const std::string& name, bool thresholds) {
  std::string kernel = printKernel(schedule, toolchain.target, name, thresholds);
  if (!toolchain.isOneOfSeveral) return kernel;
  std::vector<std::string_view> features;
  std::string before, after;
  for (const FeatureRow& row : featuresOf(toolchain.target)) {
    features.push_back(row.feature);
    before += fmt::format("#pragma push_macro(\"{0}\")\n#undef {0}\n#define {0} 1\n", row.macro);
    after += fmt::format("#pragma pop_macro(\"{}\")\n", row.macro);
  }
  return fmt::format(
      "#ifdef __clang__\n"
      "#pragma clang attribute push(__attribute__((target(\"{0}\"))), apply_to = function)\n"
      "#else\n#pragma GCC push_options\n#pragma GCC target(\"{0}\")\n#endif\n"
      "{1}{2}{3}"
      "#ifdef __clang__\n#pragma clang attribute pop\n#else\n#pragma GCC pop_options\n#endif\n",
      fmt::join(features, ","), before, withOwnHelpers(kernel, name), after);
}

}  // namespace lw
