#include "frontend/headers.h"

#include <algorithm>
#include <utility>

#include "frontend/words.h"

namespace lw {
namespace {

std::vector<bool> rewritableHeaders(const MarkedSource& source) {
  std::vector<bool> rewritable(source.headers.size());
  // A copy does not lie on the search path, so it would find another next file.
  std::transform(source.headers.begin(), source.headers.end(), rewritable.begin(),
                 [](const SourceText& header) {
                   return findText(header.text, "include_next") == std::string_view::npos;
                 });
  for (bool changed = true; std::exchange(changed, false);) {
    for (const Include& include : source.includes) {
      if (!include.header || !rewritable[*include.header] || source.holds(include.begin)) continue;
      const std::optional<size_t> includer = headerAt(source, include.begin);
      if (includer && rewritable[*includer]) continue;
      rewritable[*include.header] = false;
      changed = true;
    }
  }
  return rewritable;
}

}  // namespace

std::optional<size_t> headerAt(const MarkedSource& source, size_t offset) {
  const auto next = std::ranges::upper_bound(source.headers, offset, {}, &SourceText::begin);
  if (next == source.headers.begin() || !std::prev(next)->holds(offset)) return std::nullopt;
  return std::prev(next) - source.headers.begin();
}

void nameHeadersAsGcc(MarkedSource& source) {
  std::set<size_t> named;
  for (const Include& include : source.includes) {
    if (!include.header || !named.insert(*include.header).second || !include.isBeside) continue;
    const std::optional<size_t> header = headerAt(source, include.begin);
    if (!header && !source.holds(include.begin)) continue;
    const std::string& includer = header ? source.headers[*header].path : source.path;
    source.headers[*include.header].path =
        includer.substr(0, includer.rfind('/') + 1) + include.name;
  }
}

void markEditable(TokenLog& log, bool headers, MarkedSource& source) {
  const std::vector<bool> rewritable = rewritableHeaders(source);
  for (LoggedToken& token : log.tokens) {
    const std::optional<size_t> header = headerAt(source, token.begin);
    token.isEditable = header ? headers && rewritable[*header] : source.holds(token.begin);
    if (!header || token.isEditable || token.kind != LoggedToken::Kind::Marker || token.fromMacro)
      continue;
    const SourceText& text = source.headers[*header];
    const Replacement removal{token.begin - text.begin, token.end - text.begin};
    // A header may be included more than once.
    std::vector<Replacement>& removals = source.headerMarkers[text.path];
    const auto next = std::ranges::lower_bound(removals, removal.begin, {}, &Replacement::begin);
    if (next == removals.end() || next->begin != removal.begin) removals.insert(next, removal);
  }
}

}  // namespace lw
