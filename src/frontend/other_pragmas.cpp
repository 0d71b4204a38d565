#include "frontend/other_pragmas.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "frontend/clause_check.h"
#include "frontend/words.h"

namespace lw {
namespace {

using Words = std::vector<std::string>;
using Choices = std::initializer_list<std::string_view>;

bool isOneOf(std::string_view word, Choices choices) {
  return std::ranges::find(choices, word) != choices.end();
}

bool startsWithAny(const LoggedToken& pragma, Choices phrases) {
  const std::string text = fmt::format("{} ", fmt::join(pragma.words, " "));
  return std::ranges::any_of(phrases, [&](std::string_view phrase) {
    return text.starts_with(fmt::format("{} ", phrase));
  });
}

bool isLoopHint(const LoggedToken& pragma) {
  return startsWithAny(
      pragma, {"GCC ivdep", "GCC unroll", "GCC nounroll", "GCC novector", "clang loop", "unroll",
               "nounroll", "unroll_and_jam", "nounroll_and_jam", "ivdep", "vector", "novector"});
}

/// A word of an OpenMP directive's name, or one of its clauses.
struct Part {
  std::string name;
  Words arguments;
};

std::vector<Part> partsOf(const LoggedToken& pragma) {
  std::vector<Part> parts;
  int depth = 0;
  for (size_t i = 1; i < pragma.words.size(); ++i) {
    const std::string& word = pragma.words[i];
    if (word == ")") --depth;
    if (depth > 0 && !parts.empty())
      parts.back().arguments.push_back(word);
    else if (isIdentifier(word))
      parts.push_back({word});
    if (word == "(") ++depth;
  }
  return parts;
}

/// The variables that a list names, without those in its array sections.
Words listedNames(const Words& list) {
  Words names;
  int depth = 0;
  for (const std::string& word : list) {
    depth += word == "[" ? 1 : word == "]" ? -1 : 0;
    if (depth == 0 && isIdentifier(word)) names.push_back(word);
  }
  return names;
}

bool mayHaveEffects(const Words& expression) {
  for (size_t i = 0; i < expression.size(); ++i) {
    const std::string& word = expression[i];
    const bool isCall = word == "(" && i > 0 && isIdentifier(expression[i - 1]);
    const bool assigns = word.ends_with('=') && !isOneOf(word, {"==", "!=", "<=", ">="});
    if (isCall || assigns || word == "++" || word == "--") return true;
  }
  return false;
}

bool isWritten(const Region& region, const std::string& name) {
  bool written = false;
  forEach(region.body, [&](const Stmt& stmt) {
    if (const auto* assign = std::get_if<Assign>(&stmt.node))
      written |= assign->target.name == name;
    if (const auto* loop = std::get_if<For>(&stmt.node)) written |= loop->counter.name == name;
  });
  return written;
}

/// Whether nothing can tell the variable from a private copy of it.
bool isScratch(const Region& region, const std::string& name) {
  const auto scalar = std::ranges::find(region.scalars, name, &Scalar::name);
  return scalar != region.scalars.end() && !scalar->liveOut && !isReadFirst(region.body, name);
}

/// Whether the loop computes the same for `name` with and without a data-sharing clause.
bool isTransparent(const Part& clause, const Region& region, const std::string& name) {
  if (clause.name == "reduction") return isOnlyReduced(region.body, name, clause.arguments[0]);
  if (clause.name == "lastprivate") return !isReadFirst(region.body, name);
  return isScratch(region, name) || (clause.name == "firstprivate" && !isWritten(region, name));
}

void checkClause(const Part& clause, const BoundRegion& loop, int line) {
  const Words& arguments = clause.arguments;
  if (isOneOf(clause.name, {"private", "firstprivate", "lastprivate", "reduction"})) {
    for (const std::string& variable : listedNames(arguments))
      for (const std::string& name : loop.namesUnder(variable))
        if (!isTransparent(clause, loop.region, name))
          throw Refusal(line,
                        fmt::format("OpenMP's '{}' clause changes what the loop does with '{}'",
                                    clause.name, variable));
    return;
  }
  const bool isHarmless =
      clause.name == "default"
          ? arguments == Words{"shared"} || arguments == Words{"none"}
          : isOneOf(clause.name, {"parallel", "for", "simd", "shared", "schedule", "collapse", "if",
                                  "num_threads", "proc_bind", "safelen", "simdlen", "aligned"});
  if (!isHarmless || mayHaveEffects(arguments))
    throw Refusal(line, fmt::format("OpenMP's '{}' clause is not supported here", clause.name));
}

Refusal unsupported(const LoggedToken& pragma, std::string_view where) {
  return {pragma.line, fmt::format("'#pragma {}' {} is not supported", pragma.text, where)};
}

}  // namespace

bool isOpenMp(const LoggedToken& pragma) { return startsWithAny(pragma, {"omp"}); }

bool bindsToLoop(const LoggedToken& pragma) {
  if (!startsWithAny(pragma, {"omp", "acc"})) return isLoopHint(pragma);
  return std::ranges::any_of(partsOf(pragma), [](const Part& part) {
    return isOneOf(part.name, {"for", "simd", "loop", "taskloop", "distribute", "tile", "unroll"});
  });
}

bool mayRead(const LoggedToken& pragma, const std::string& name) {
  return std::ranges::any_of(partsOf(pragma), [&](const Part& part) {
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
  if (!openmp || !startsWithAny(pragma, {"omp threadprivate"})) return;
  for (const std::string& variable : listedNames(partsOf(pragma)[0].arguments))
    if (!bound.namesUnder(variable).empty())
      throw Refusal(pragma.line, fmt::format("'{}' is threadprivate", variable));
}

void checkEnclosingPragma(const LoggedToken& pragma, int loops, bool openmp) {
  if (startsWithAny(pragma, {"acc"})) throw unsupported(pragma, "around the loops");
  if (!openmp || !isOpenMp(pragma)) return;
  for (const auto& [name, arguments] : partsOf(pragma)) {
    // Our call would break a nest that must be perfect, or name variables that no clause lists.
    const bool takesOurLoop =
        isOneOf(name, {"collapse", "ordered"}) && !arguments.empty() &&
        (arguments.size() != 1 || arguments[0].size() != 1 || arguments[0][0] - '0' > loops);
    const bool listsVariables = name == "default" && arguments != Words{"shared"};
    if (takesOurLoop || listsVariables ||
        isOneOf(name, {"simd", "target", "teams", "loop", "tile"}))
      throw unsupported(pragma, "around the loops");
  }
}

void checkInnerPragma(const LoggedToken& pragma, bool openmp) {
  if (isLoopHint(pragma) ||
      startsWithAny(pragma, {"GCC diagnostic", "clang diagnostic", "message"}))
    return;
  if (isOpenMp(pragma) && (!openmp || startsWithAny(pragma, {"omp parallel for", "omp simd"})))
    return;
  throw unsupported(pragma, "on or in the loops");
}

void checkOpenMpLoop(const LoggedToken& pragma, const BoundRegion& loop) {
  const std::vector<Part> parts = partsOf(pragma);
  for (const Part& part : parts) checkClause(part, loop, pragma.line);

  // OpenMP makes the counters of its loops private, so they do not get their final values.
  const bool collapses = std::ranges::count(parts, "collapse", &Part::name) > 0;
  bool isOutermost = true;
  forEach(loop.region.body, [&](const Stmt& stmt) {
    const auto* inner = std::get_if<For>(&stmt.node);
    if (!inner || (!std::exchange(isOutermost, false) && !collapses)) return;
    const std::string& counter = inner->counter.name;
    if (loop.paths.contains(counter) && !isScratch(loop.region, counter))
      throw Refusal(pragma.line, fmt::format("OpenMP makes the counter '{}' private, but it may be "
                                             "read after the loop",
                                             loop.paths.at(counter)));
  });
}

}  // namespace lw
