#include "codegen/dispatch.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "codegen/comparison.h"
#include "codegen/kernel.h"
#include "codegen/runtime/records.h"
#include "codegen/survey.h"
#include "codegen/targets.h"
#include "codegen/thresholds.h"
#include "ir/serialise.h"
#include "support/hash.h"

namespace lw {
namespace {

/// A string literal, broken into lines. Octal escapes end after three digits, and an escaped
/// question mark starts no trigraph.
std::string wrappedLiteral(std::string_view text) {
  constexpr size_t kLineLength = 90;
  std::string lines, line;
  for (const unsigned char c : text) {
    if (line.size() >= kLineLength) {
      lines += "    \"" + line + "\"\n";
      line.clear();
    }
    if (c == '"' || c == '\\' || c == '?') line += '\\';
    line +=
        c >= ' ' && c <= '~' ? std::string(1, static_cast<char>(c)) : fmt::format("\\{:03o}", c);
  }
  return lines + "    \"" + line + "\"";
}

/// An initialiser of the runtime's lw_variant.
std::string variantRow(const Dispatch& dispatch, const Toolchain& toolchain, const Variant& variant,
                       const std::string& kernel) {
  Thresholds thresholds;
  int64_t bytes = 0;
  if (variant.schedule && dispatch.thresholds) {
    thresholds = thresholdsOf(*variant.schedule);
    bytes = leastFootprint(*variant.schedule, dispatch.model, toolchain);
  }
  // A script that was measured to win in a size class is not held back from it.
  if (variant.threads) {
    thresholds.work = std::min(thresholds.work, std::pow(10, variant.sizeClass));
    bytes = std::min(bytes, toolchain.target.l2Bytes);
  }
  if (variant.team)
    thresholds.workPerThread =
        std::min(thresholds.workPerThread, std::pow(10, variant.sizeClass) / variant.team);
  return fmt::format("    {{{}, {}, {}, {:e}, {:e}, {}, {:e}, {}}},\n", kernel, variant.threads,
                     variant.sizeClass, thresholds.work, thresholds.workPerThread, variant.team,
                     thresholds.workBeforeThreads, bytes);
}

/// The members of the runtime's lw_region that tell `verify` what to compare.
std::string comparisonOf(const Region& region, FpMode fp) {
  static_assert(static_cast<int>(Type::F32) == LW_F32 && static_cast<int>(Type::F64) == LW_F64);
  const auto digitOf = [](Type type) { return static_cast<char>('0' + static_cast<int>(type)); };
  std::string types;
  for (const Scalar& scalar : region.scalars)
    types += scalar.written && scalar.liveOut ? digitOf(scalar.type) : '-';
  for (const Array& array : region.arrays) types += digitOf(array.element);
  types.resize(region.slotCount(), '-');

  // OpenMP regroups the reductions of the loops as written, in any mode.
  const auto isInteger = [&](const std::string& name) {
    const Scalar* scalar = findScalar(region, name);
    const Array* array = findArray(region, name);
    return (scalar && !isFloat(scalar->type)) || (array && !isFloat(array->element));
  };
  bool mayRound = fp != FpMode::Strict;
  forEach(region.body, [&](const Stmt& stmt) {
    const auto* loop = std::get_if<For>(&stmt.node);
    mayRound |= loop && loop->sharing && !std::ranges::all_of(loop->sharing->reductions, isInteger);
  });
  return fmt::format("\"{}\", {}, {:e}", types, region.scalars.size(),
                     mayRound ? epsilonOf(region) : 0);
}

/// The kernels for one target, and the runtime's lw_region for them, which is `name`_region.
std::string printTarget(const Dispatch& dispatch, const TargetVariants& target,
                        const std::string& name) {
  const Region& region = dispatch.model->region;
  std::string code, rows;
  bool hasKernel = false;
  for (size_t i = 0; i < target.variants.size(); ++i) {
    const Variant& variant = target.variants[i];
    const std::string kernel = variant.schedule ? fmt::format("{}_kernel{}", name, i) : "0";
    if (variant.schedule)
      code +=
          "\n" + printKernelFor(*variant.schedule, target.toolchain, kernel, dispatch.thresholds);
    rows += variantRow(dispatch, target.toolchain, variant, kernel);
    hasKernel |= variant.schedule.has_value();
  }
  if (hasKernel)
    code += fmt::format("\nstatic const lw_variant {}_variants[] = {{\n{}}};\n", name, rows);

  std::string pitches;
  for (const Array& array : region.arrays) pitches += fmt::format("{}, ", pitchOf(region, array));
  code += fmt::format("\nstatic const long {}_pitches[] = {{{}0}};\n", name, pitches);

  const std::string descriptor = serialise({region, target.toolchain});
  return code + fmt::format(
                    "static lw_tally *{0}_tallies;\n"
                    "static const lw_region {0}_region = {{\n"
                    "    \"{1}\",\n{2},\n"
                    "    {3}_survey, {4}, {5}, {6}, {7}, &{0}_tallies, {8}, {0}_pitches}};\n",
                    name, stableHash(descriptor), wrappedLiteral(descriptor), dispatch.name,
                    hasKernel ? name + "_variants" : "0", hasKernel ? target.variants.size() : 0,
                    region.slotCount(), std::max(region.hints.maxThreads.value_or(1 << 20), 1),
                    comparisonOf(region, target.toolchain.fp));
}

}  // namespace

std::string printRegion(const Dispatch& dispatch) {
  std::vector<TargetVariants> targets = {{dispatch.toolchain, dispatch.variants}};
  targets.insert(targets.end(), dispatch.narrower.begin(), dispatch.narrower.end());
  // On a processor with none of the targets the loops run as written, and can be profiled.
  if (Toolchain plain = targets.back().toolchain;
      plain.isOneOfSeveral && plain.target.name != "sse2") {
    plain.target = Target::named("sse2");
    targets.push_back({plain});
  }

  std::string code = printSurvey(*dispatch.model, dispatch.name + "_survey"), choice;
  for (const TargetVariants& target : targets) {
    const Target& set = target.toolchain.target;
    const std::string name = dispatch.name + (targets.size() > 1 ? "_" + set.name : "");
    code += printTarget(dispatch, target, name);
    choice += &target == &targets.back()
                  ? fmt::format("&{}_region", name)
                  : fmt::format("{} ? &{}_region : ", testForTarget(set), name);
  }
  // Under OpenMP's `default(none)` a call site may name a function, but no variable.
  return code + fmt::format("LW_INLINE const lw_region *{}_describe(void) {{ return {}; }}\n",
                            dispatch.name, choice);
}

}  // namespace lw
