#include "frontend/token_log.h"

#include <fmt/core.h>

#include <algorithm>

#include "frontend/words.h"

namespace lw {
namespace {

using Kind = LoggedToken::Kind;

void requireEditable(const LoggedToken& token) {
  if (!token.isEditable)
    throw Refusal(0,
                  "it lies in a header that cannot be rewritten: one of the system's, one that "
                  "-include or #include_next brings in, or any under `emit`",
                  "bring the header in with a plain #include from an -I folder, or move the loops "
                  "into the source file");
}

}  // namespace

TokenRange TokenLog::pragmasBefore(size_t token) const {
  size_t first = token;
  while (first > 0 && tokens[first - 1].kind != Kind::Plain) --first;
  return {first, token};
}

size_t TokenLog::nextPlain(size_t token) const {
  while (token < tokens.size() && tokens[token].kind != Kind::Plain) ++token;
  return token;
}

std::vector<const LoggedToken*> TokenLog::pragmasIn(TokenRange range) const {
  std::vector<const LoggedToken*> pragmas;
  for (size_t i = range.begin; i < range.end; ++i)
    if (tokens[i].kind == Kind::Pragma && !tokens[i].words.empty()) pragmas.push_back(&tokens[i]);
  return pragmas;
}

void SourceEditor::removeMarker(size_t token) {
  const LoggedToken& marker = log_[token];
  requireEditable(marker);
  if (marker.fromMacro)
    expand(invocationOf(token));
  else
    replacements_[marker.begin] = {marker.begin, marker.end};
}

Position SourceEditor::before(size_t token) {
  const LoggedToken& first = log_[token];
  requireEditable(first);
  if (!first.fromMacro)
    return {.offset = first.begin, .directiveLine = first.kind == Kind::Pragma ? first.line : 0};
  const TokenRange invocation = invocationOf(token);
  return token == invocation.begin ? Position{first.begin} : inside(invocation, token);
}

Position SourceEditor::after(size_t token) {
  const LoggedToken& last = log_[token];
  requireEditable(last);
  if (!last.fromMacro) return {last.end};
  return inside(invocationOf(token), token + 1);
}

std::string SourceEditor::copy(TokenRange range) const {
  for (size_t token = range.begin; token < range.end; ++token) {
    checkQuirks(log_[token].begin);
    if (log_.counterUses.contains(log_[token].begin))
      throw Refusal(0, "a loop's header uses __COUNTER__",
                    "put the value into a constant before the loop");
  }
  return spell(range);
}

std::vector<Replacement> SourceEditor::replacements() const {
  std::vector<Replacement> result;
  result.reserve(replacements_.size());
  for (const auto& [begin, replacement] : replacements_) result.push_back(replacement);
  return result;
}

TokenRange SourceEditor::invocationOf(size_t token) const {
  const auto isPart = [&](size_t other) {
    return log_[other].isEditable && log_[other].begin == log_[token].begin;
  };
  TokenRange range{token, token + 1};
  while (range.begin > 0 && isPart(range.begin - 1)) --range.begin;
  while (range.end < log_.tokens.size() && isPart(range.end)) ++range.end;
  return range;
}

std::string SourceEditor::spell(TokenRange range) const {
  std::string text = " ";
  for (size_t i = range.begin; i < range.end; ++i) {
    if (log_[i].kind == Kind::Plain) text += log_[i].text + " ";
    if (log_[i].kind == Kind::Pragma)
      text += fmt::format("_Pragma({}) ", stringLiteral(log_[i].text));
  }
  return text;
}

void SourceEditor::checkQuirks(size_t invocation) const {
  if (const auto found = log_.quirks.find(invocation); found != log_.quirks.end()) {
    const MacroQuirks& quirks = found->second;
    const std::string name = quirks.ambiguousLine ? "__LINE__" : quirks.unportableName;
    if (!name.empty())
      throw Refusal(
          0, fmt::format("it lies in a macro that cannot be written out, as it uses '{}'", name),
          "write the loops outside the macro");
  }
}

void SourceEditor::expand(TokenRange invocation) {
  Replacement replacement{log_[invocation.begin].begin, 0, spell(invocation)};
  for (size_t i = invocation.begin; i < invocation.end; ++i)
    replacement.end = std::max(replacement.end, log_[i].end);

  checkQuirks(replacement.begin);
  for (const size_t use : log_.counterUses)
    if (replacement.begin <= use && use < replacement.end)
      replacement.text += fmt::format("{}(__COUNTER__) ", kCounterMacro);
  replacements_[replacement.begin] = replacement;
}

Position SourceEditor::inside(TokenRange invocation, size_t token) {
  expand(invocation);
  return {log_[invocation.begin].begin, spell({invocation.begin, token}).size()};
}

}  // namespace lw
