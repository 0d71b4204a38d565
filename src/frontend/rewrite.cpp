#include "frontend/rewrite.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>
#include <tuple>
#include <utility>

#include "frontend/headers.h"
#include "frontend/token_log.h"
#include "frontend/words.h"
#include "support/text.h"

namespace lw {
namespace {

/// The prefix reaches the C library through assembler names, which a static of the user's with
/// the same name would capture.
std::string renameStatics(const MarkedSource& source, const std::string& prefix) {
  std::string macros;
  for (const std::string& name : source.staticNames)
    if (prefix.find(fmt::format("__asm__(\"{}\")", name)) != std::string::npos)
      macros += fmt::format("#define {0} lw_user_{0}\n", name);
  return macros;
}

/// An argument is expanded before it is passed on, so this uses up a __COUNTER__ and leaves
/// nothing.
std::string counterMacro(const MarkedSource& source) {
  const bool isUsed = std::ranges::any_of(source.replacements, [](const Replacement& replacement) {
    return containsWord(replacement.text, kCounterMacro);
  });
  return isUsed ? fmt::format("#define {0}(x) {0}_drop(x)\n#define {0}_drop(x)\n", kCounterMacro)
                : "";
}

}  // namespace

Rewriter::Rewriter(const MarkedSource& source, const std::vector<Splice>& splices)
    : source_(source) {
  for (const Replacement& replacement : source.replacements)
    edits_[replacement.begin] = replacement;
  // At one place, regions close from the inside out, and then open from the outside in.
  std::map<std::tuple<size_t, size_t, int>, std::pair<Position, std::string>> insertions;
  const auto add = [&](const Position& position, int rank, const std::string& text) {
    insertions[{position.offset, position.within, rank}] = {position, text};
  };
  int rank = 0;
  for (const Splice& splice : splices) {
    const MarkedRegion& region = source.regions[splice.region];
    add(region.begin, ++rank, splice.before);
    add(region.end, -rank, splice.after);
    if (!region.team) continue;
    add(region.team->begin, ++rank, splice.beforeHeader);
    add(region.team->end, -rank, splice.afterHeader);
  }
  // Last first, so that each leaves the next one's place alone.
  for (const auto& [position, text] : insertions | std::views::values | std::views::reverse)
    insert(position, text);
}

void Rewriter::insert(const Position& position, std::string text) {
  if (position.directiveLine != 0) text += fmt::format("\n#line {}\n", position.directiveLine);
  const Replacement nothing{position.offset, position.offset};
  edits_.try_emplace(position.offset, nothing).first->second.text.insert(position.within, text);
}

std::vector<size_t> Rewriter::changedHeaders() const {
  std::set<size_t> changed;
  const auto noteEditAt = [&](size_t offset) {
    const std::optional<size_t> header = headerAt(source_, offset);
    return header && changed.insert(*header).second;
  };
  for (const auto& [begin, edit] : edits_) noteEditAt(begin);
  for (bool grew = true; std::exchange(grew, false);)
    for (const Include& include : source_.includes)
      if (include.header && changed.contains(*include.header)) grew |= noteEditAt(include.begin);
  return {changed.begin(), changed.end()};
}

void Rewriter::redirect(size_t header, const std::string& path) {
  for (const Include& include : source_.includes)
    if (include.header == header)
      edits_[include.begin] = {include.begin, include.end, fmt::format("\"{}\"", path)};
}

std::string Rewriter::sourceText(const std::string& prefix,
                                 const std::string& includePrefix) const {
  return prefix + renameStatics(source_, prefix) + counterMacro(source_) +
         textOf(source_, includePrefix);
}

std::string Rewriter::headerText(size_t header, const std::string& includePrefix) const {
  return textOf(source_.headers[header], includePrefix);
}

std::string Rewriter::textOf(const SourceText& file, const std::string& includePrefix) const {
  std::map<size_t, Replacement> edits = edits_;
  for (const auto& [begin, end, name, isBeside, header] : source_.includes)
    if (isBeside)
      edits.emplace(begin, Replacement{begin, end, fmt::format("\"{}{}\"", includePrefix, name)});
  std::vector<Replacement> own;
  for (const auto& [begin, end, text] : std::views::values(edits))
    if (file.holds(begin)) own.push_back({begin - file.begin, end - file.begin, text});
  return fmt::format("#line 1 {}\n{}", stringLiteral(file.path), applyReplacements(file.text, own));
}

bool canBeIncluded(std::string_view path) {
  return path.find_first_of("\"\n\r") == std::string_view::npos &&
         path.find("??") == std::string_view::npos;
}

std::string applyReplacements(std::string_view text, const std::vector<Replacement>& replacements) {
  std::string result;
  size_t done = text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0;
  for (const auto& [begin, end, replacement] : replacements) {
    if (begin > done) result += text.substr(done, begin - done);
    result += replacement;
    std::ranges::copy_if(text.substr(begin, end - begin), std::back_inserter(result),
                         [](char character) { return character == '\n' || character == '\r'; });
    done = std::max(done, end);
  }
  return result += text.substr(done);
}

}  // namespace lw
