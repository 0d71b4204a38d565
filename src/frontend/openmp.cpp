#include "frontend/openmp.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "frontend/words.h"

namespace lw {
namespace {

using Words = std::vector<std::string>;
using Kind = OpenMpLoop::Kind;

bool mayHaveEffects(const Words& expression) {
  for (size_t i = 0; i < expression.size(); ++i) {
    const std::string& word = expression[i];
    const bool isCall = word == "(" && i > 0 && isIdentifier(expression[i - 1]) &&
                        !isOneOf(expression[i - 1], {"sizeof", "size", "omp_get_max_threads",
                                                     "omp_get_num_procs", "omp_in_parallel"});
    const bool assigns = word.ends_with('=') && !isOneOf(word, {"==", "!=", "<=", ">="});
    if (isCall || assigns || word == "++" || word == "--") return true;
  }
  return false;
}

bool has(const Words& words, std::string_view word) { return std::ranges::count(words, word) > 0; }

std::string inParentheses(const Words& words) { return fmt::format("({})", fmt::join(words, " ")); }

/// The readers below return false for a clause that a region cannot honour.
bool readList(const Words& arguments, Words& names) {
  std::ranges::copy(listedNames(arguments), std::back_inserter(names));
  return !has(arguments, ":") && !has(arguments, "::");
}

bool readReduction(const Words& arguments, OpenMpLoop& loop) {
  if (arguments.size() < 3 || arguments[1] != ":" ||
      !isOneOf(arguments[0], {"+", "-", "*", "&", "|", "^", "&&", "||", "min", "max"}))
    return false;
  for (const std::string& name : listedNames({arguments.begin() + 2, arguments.end()}))
    loop.reductions[name] = arguments[0];
  return true;
}

bool readCollapse(Words arguments, OpenMpLoop& loop) {
  std::erase_if(arguments, [](const std::string& word) { return word == "(" || word == ")"; });
  loop.collapse = arguments.size() == 1 ? std::strtoul(arguments[0].c_str(), nullptr, 0) : 0;
  return loop.collapse == 1 || (loop.collapse > 1 && loop.kind != Kind::Team);
}

bool readCondition(Words arguments, OpenMpLoop& loop) {
  if (arguments.size() > 2 && arguments[1] == ":")
    arguments.erase(arguments.begin(), arguments.begin() + 2);
  loop.condition += (loop.condition.empty() ? "" : " && ") + inParentheses(arguments);
  return true;
}

bool readClause(const PragmaPart& part, OpenMpLoop& loop) {
  const auto& [name, arguments] = part;
  const bool isTeam = loop.kind == Kind::Team;
  if (name == "reduction") return readReduction(arguments, loop);
  if (name == "private") return readList(arguments, loop.privates);
  if (name == "firstprivate") return readList(arguments, loop.firstprivates);
  if (name == "lastprivate") return readList(arguments, loop.lastprivates) && !isTeam;
  if (name == "collapse") return readCollapse(arguments, loop);
  if (name == "default") return arguments == Words{"shared"} || arguments == Words{"none"};
  if (mayHaveEffects(arguments)) return false;
  if (name == "if") return readCondition(arguments, loop);
  if (name == "schedule") {
    loop.balances = !has(arguments, "static") || arguments.size() > 1;
    return !isTeam || !loop.balances;
  }
  if (name == "num_threads") {
    loop.threads = inParentheses(arguments);
    return !has(arguments, ",");
  }
  if (name == "simd") {
    loop.keepsCounter = true;
    return !isTeam;
  }
  return isOneOf(name, {"parallel", "for", "shared", "nowait", "proc_bind", "order", "safelen",
                        "simdlen", "aligned", "nontemporal"});
}

}  // namespace

bool isOneOf(std::string_view word, Choices choices) {
  return std::ranges::find(choices, word) != choices.end();
}

bool startsWithAny(const LoggedToken& pragma, Choices phrases) {
  const std::string text = fmt::format("{} ", fmt::join(pragma.words, " "));
  return std::ranges::any_of(phrases, [&](std::string_view phrase) {
    return text.starts_with(fmt::format("{} ", phrase));
  });
}

std::vector<PragmaPart> partsOf(const LoggedToken& pragma) {
  std::vector<PragmaPart> parts;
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

Words listedNames(const Words& list) {
  Words names;
  int depth = 0;
  for (const std::string& word : list) {
    depth += word == "[" ? 1 : word == "]" ? -1 : 0;
    if (depth == 0 && isIdentifier(word)) names.push_back(word);
  }
  return names;
}

Refusal unsupported(const LoggedToken& pragma, std::string_view where) {
  return {pragma.line, fmt::format("'#pragma {}' {} is not supported", pragma.text, where),
          "mark a loop that neither holds that directive nor stands under it"};
}

Pragmas loopDirectives(const Pragmas& pragmas) {
  if (pragmas.empty()) return {};
  const LoggedToken* last = pragmas.back();
  if (startsWithAny(*last, {"omp parallel for", "omp simd"})) return {last};
  if (!startsWithAny(*last, {"omp for"})) return {};
  const LoggedToken* before = pragmas.size() > 1 ? pragmas[pragmas.size() - 2] : nullptr;
  return before && startsWithAny(*before, {"omp parallel"}) ? Pragmas{before, last} : Pragmas{last};
}

bool sharesLoop(const Pragmas& directives) {
  return !directives.empty() && !startsWithAny(*directives[0], {"omp simd"});
}

std::optional<OpenMpLoop> readOpenMpLoop(const Pragmas& directives, bool simdOnly) {
  if (directives.empty()) return std::nullopt;
  if (simdOnly && std::ranges::count(partsOf(*directives.back()), "simd", &PragmaPart::name) == 0)
    return std::nullopt;
  OpenMpLoop loop{.line = directives.back()->line};
  if (sharesLoop(directives) && !simdOnly)
    loop.kind = startsWithAny(*directives[0], {"omp parallel"}) ? Kind::Parallel : Kind::Team;
  for (const LoggedToken* directive : simdOnly ? Pragmas{directives.back()} : directives)
    for (const PragmaPart& part : partsOf(*directive))
      if (!readClause(part, loop))
        throw Refusal(directive->line,
                      fmt::format("OpenMP's '{}{}' clause is not supported {}", part.name,
                                  part.arguments.empty() ? "" : inParentheses(part.arguments),
                                  loop.kind == Kind::Team ? "on 'omp for'" : "here"),
                      "drop the clause if the loop can do without it, or mark a loop inside it");
  if (simdOnly) loop.firstprivates.clear();  // It is no clause of `simd`.
  return loop;
}

}  // namespace lw
