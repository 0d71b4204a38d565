#include "codegen/dispatch.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "codegen/kernel.h"
#include "codegen/survey.h"
#include "ir/serialise.h"
#include "support/hash.h"

namespace lw {
namespace {

/// A string literal, broken into lines. Octal escapes end after three digits, and an escaped
/// question mark starts no trigraph.
std::string stringLiteral(std::string_view text) {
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
std::string variantRow(const Dispatch& dispatch, const Variant& variant,
                       const std::string& kernel) {
  Thresholds thresholds;
  if (variant.schedule && dispatch.thresholds) thresholds = thresholdsOf(*variant.schedule);
  // A script that was measured to win in a size class is not held back from it.
  if (variant.threads) thresholds.work = std::min(thresholds.work, std::pow(10, variant.sizeClass));
  return fmt::format("    {{{}, {}, {}, {:e}, {:e}}},\n", kernel, variant.threads,
                     variant.sizeClass, thresholds.work, thresholds.workPerThread);
}

}  // namespace

std::string printRegion(const Dispatch& dispatch) {
  const std::string& name = dispatch.name;
  const Region& region = dispatch.model->region;
  std::string code = printSurvey(*dispatch.model, name + "_survey");

  std::string rows;
  bool hasKernel = false;
  for (size_t i = 0; i < dispatch.variants.size(); ++i) {
    const Variant& variant = dispatch.variants[i];
    const std::string kernel = variant.schedule ? fmt::format("{}_kernel{}", name, i) : "0";
    if (variant.schedule)
      code += "\n" + printKernel(*variant.schedule, dispatch.toolchain.target, kernel,
                                 dispatch.thresholds);
    rows += variantRow(dispatch, variant, kernel);
    hasKernel |= variant.schedule.has_value();
  }
  if (hasKernel)
    code += fmt::format("\nstatic const lw_variant {}_variants[] = {{\n{}}};\n", name, rows);

  const std::string descriptor = serialise({region, dispatch.toolchain});
  return code +
         fmt::format(
             "\nstatic lw_tally *{0}_tallies;\n"
             "static const lw_region {0}_region = {{\n"
             "    \"{1}\",\n{2},\n"
             "    {0}_survey, {3}, {4}, {5}, {6}, &{0}_tallies}};\n"
             // Under OpenMP's `default(none)` a call site may name a function, but no variable.
             "LW_INLINE const lw_region *{0}_describe(void) {{ return &{0}_region; }}\n",
             name, stableHash(descriptor), stringLiteral(descriptor),
             hasKernel ? name + "_variants" : "0", hasKernel ? dispatch.variants.size() : 0,
             region.slotCount(), std::max(region.hints.maxThreads.value_or(1 << 20), 1));
}

}  // namespace lw
