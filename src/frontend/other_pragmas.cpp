#include "frontend/other_pragmas.h"

#include <fmt/format.h>

#include <algorithm>

#include "frontend/openmp.h"

namespace lw {
namespace {

bool isLoopHint(const LoggedToken& pragma) {
  return startsWithAny(
      pragma, {"GCC ivdep", "GCC unroll", "GCC nounroll", "GCC novector", "clang loop", "unroll",
               "nounroll", "unroll_and_jam", "nounroll_and_jam", "ivdep", "vector", "novector"});
}

}  // namespace

bool isOpenMp(const LoggedToken& pragma) { return startsWithAny(pragma, {"omp"}); }

bool bindsToLoop(const LoggedToken& pragma) {
  if (!startsWithAny(pragma, {"omp", "acc"})) return isLoopHint(pragma);
  return std::ranges::any_of(partsOf(pragma), [](const PragmaPart& part) {
    return isOneOf(part.name, {"for", "simd", "loop", "taskloop", "distribute", "tile", "unroll"});
  });
}

bool mayRead(const LoggedToken& pragma, const std::string& name) {
  return std::ranges::any_of(partsOf(pragma), [&](const PragmaPart& part) {
    return !isOneOf(part.name, {"private", "shared"}) &&
           std::ranges::count(part.arguments, name) > 0;
  });
}

void checkEarlierPragma(const LoggedToken& pragma, const BoundRegion& bound, bool openmp) {
  const bool changesArithmetic =
      startsWithAny(pragma, {"GCC optimize"}) &&
      std::ranges::any_of(pragma.words, [](const auto& word) {
        return isOneOf(word, {"wrapv", "fwrapv", "trapv", "ftrapv", "rounding", "frounding",
                              "contract", "precision", "signaling", "fsignaling", "overflow"});
      });
  if (changesArithmetic ||
      startsWithAny(pragma, {"STDC FENV_ACCESS ON", "STDC FENV_ROUND", "STDC FP_CONTRACT OFF",
                             "clang fp", "float_control", "scalar_storage_order"}))
    throw unsupported(pragma, "before the loops");
  if (!openmp) return;
  // The compiler may call another function than the one that we would inline.
  if (startsWithAny(pragma, {"omp declare variant", "omp begin declare variant"}))
    throw Refusal(pragma.line, "OpenMP's 'declare variant' before the loops is not supported",
                  "move the loops to a file that declares no variants");
  if (!startsWithAny(pragma, {"omp threadprivate"})) return;
  for (const std::string& variable : listedNames(partsOf(pragma)[0].arguments))
    if (!bound.namesUnder(variable).empty())
      throw Refusal(pragma.line, fmt::format("'{}' is threadprivate", variable),
                    "copy it into a local variable, inside the parallel region");
}

void checkEnclosingPragma(const LoggedToken& pragma, int loops, bool openmp) {
  if (startsWithAny(pragma, {"acc"})) throw unsupported(pragma, "around the loops");
  if (!openmp || !isOpenMp(pragma)) return;
  for (const auto& [name, arguments] : partsOf(pragma)) {
    // Our call would break a nest that must be perfect.
    const bool takesOurLoop =
        isOneOf(name, {"collapse", "ordered"}) && !arguments.empty() &&
        (arguments.size() != 1 || arguments[0].size() != 1 || arguments[0][0] - '0' > loops);
    if (takesOurLoop || isOneOf(name, {"simd", "target", "teams", "loop", "tile", "metadirective"}))
      throw unsupported(pragma, "around the loops");
  }
}

void checkIsSharedBy(const LoggedToken& pragma, const std::string& variable, bool isLocal) {
  bool isListed = false, isCopied = false, needsListing = false;
  for (const auto& [name, arguments] : partsOf(pragma)) {
    const bool isNamed = std::ranges::count(arguments, variable) > 0;
    isListed |= isNamed && name == "shared";
    isCopied |=
        isNamed && (name.ends_with("private") || name.ends_with("reduction") || name == "linear");
    needsListing |= name == "default" ? std::ranges::count(arguments, "shared") == 0
                                      : isLocal && isOneOf(name, {"task", "taskloop"});
  }
  if (isCopied || (needsListing && !isListed))
    throw Refusal(
        pragma.line,
        fmt::format("it reaches '{}' through a call, and this directive does not share it",
                    variable),
        fmt::format("list '{}' in a `shared` clause, or pass it as an argument", variable));
}

void checkInnerPragma(const LoggedToken& pragma, bool openmp) {
  if (isLoopHint(pragma) ||
      startsWithAny(pragma, {"GCC diagnostic", "clang diagnostic", "message"}))
    return;
  if (isOpenMp(pragma) && !openmp) return;
  throw unsupported(pragma, "on or in the loops");
}

}  // namespace lw
