#include "frontend/rewrite.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <ranges>

#include "frontend/token_log.h"
#include "frontend/words.h"

namespace lw {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

/// A source text with edits to be made, by where each begins.
class Edits {
 public:
  void replace(const Replacement& replacement) {
    edits_[replacement.begin] = {replacement.end, replacement.text};
  }

  /// Insertions at one offset must come last first, so that each leaves the next one's place alone.
  void insert(const Position& position, std::string text) {
    if (position.directiveLine != 0) text += fmt::format("\n#line {}\n", position.directiveLine);
    Edit& edit = edits_.try_emplace(position.offset, Edit{position.offset}).first->second;
    edit.text.insert(position.within, text);
  }

  std::string applyTo(std::string_view source) const {
    std::string result;
    size_t done = source.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0;
    for (const auto& [begin, edit] : edits_) {
      if (begin > done) result += source.substr(done, begin - done);
      result += edit.text;
      std::ranges::copy_if(source.substr(begin, edit.end - begin), std::back_inserter(result),
                           [](char character) { return character == '\n' || character == '\r'; });
      done = std::max(done, edit.end);
    }
    return result += source.substr(done);
  }

 private:
  struct Edit {
    size_t end = 0;
    std::string text;
  };
  std::map<size_t, Edit> edits_;
};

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

std::string rewriteSource(const MarkedSource& source, const std::string& prefix,
                          const std::vector<Splice>& splices, const std::string& includePrefix) {
  Edits edits;
  for (const Replacement& replacement : source.replacements) edits.replace(replacement);
  for (const auto& [begin, end, name] : source.localIncludes)
    edits.replace({begin, end, fmt::format("\"{}{}\"", includePrefix, name)});
  for (const Splice& splice : std::views::reverse(splices)) {
    edits.insert(source.regions[splice.region].end, splice.after);
    edits.insert(source.regions[splice.region].begin, splice.before);
  }
  return fmt::format("{}{}{}#line 1 {}\n{}", prefix, renameStatics(source, prefix),
                     counterMacro(source), stringLiteral(source.path), edits.applyTo(source.text));
}

std::string applyReplacements(std::string_view text, const std::vector<Replacement>& replacements) {
  Edits edits;
  for (const Replacement& replacement : replacements) edits.replace(replacement);
  return edits.applyTo(text);
}

}  // namespace lw
