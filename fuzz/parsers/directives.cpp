// Each line is read as the clauses of a marker, and as an OpenMP directive.

#include <iterator>
#include <sstream>

#include "frontend/directive.h"
#include "frontend/openmp.h"
#include "frontend/prescan.h"
#include "frontend/words.h"
#include "fuzzer.h"

namespace lw {
namespace {

/// The words between spaces, so that any of them may be a token such as `->`.
std::vector<std::string> tokensOf(const std::string& line) {
  std::istringstream words(line);
  return {std::istream_iterator<std::string>(words), {}};
}

void readAsMarker(const std::vector<std::string>& tokens) {
  try {
    std::vector<Clause> clauses = parseClauses(tokens, 0);
    for (const ClauseValue* value : valuesOf(clauses))
      require(value->tokens.begin < value->tokens.end && value->tokens.end <= tokens.size(),
              "an expression lies within its line");
  } catch (const DirectiveError& error) {
    require(error.token <= tokens.size(), "an error points into its line");
  }
}

}  // namespace

void fuzz(std::string_view input) {
  mentionsMarker(input, Adoption::of({"openmp", "kernel"}));
  splitWords(input);

  std::vector<LoggedToken> lines;
  std::istringstream text{std::string(input)};
  for (std::string line; std::getline(text, line);) {
    const std::vector<std::string> tokens = tokensOf(line);
    if (tokens.empty()) continue;
    readAsMarker(tokens);
    lines.push_back({.kind = LoggedToken::Kind::Pragma, .words = tokens});
  }

  Pragmas pragmas;
  for (const LoggedToken& line : lines) pragmas.push_back(&line);
  const Pragmas directives = loopDirectives(pragmas);
  sharesLoop(directives);
  readOpenMpLoop(directives, /*simdOnly=*/input.size() % 8 == 0);
}

}  // namespace lw
