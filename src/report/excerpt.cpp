#include "report/excerpt.h"

#include <algorithm>
#include <array>
#include <fstream>

namespace lw {
namespace {

constexpr size_t kMostLines = 150;

using Lines = std::vector<std::string>;

std::string_view trimmed(std::string_view line) {
  line = line.substr(0, line.find_last_not_of(" \t\r") + 1);
  return line.substr(std::min(line.find_first_not_of(" \t"), line.size()));
}

bool mayStartRegion(const std::string& line) {
  return std::ranges::any_of(std::array{"ragma", "for", "while", "do"}, [&](const char* word) {
    return line.find(word) != std::string::npos;
  });
}

/// How many lines the statements take that start in the first, and of which one is in `last`.
/// Inlined code may stand anywhere, so the block around them ends them too.
size_t lengthOf(const Lines& lines, size_t last) {
  int depth = 0;
  for (size_t at = 0; at < lines.size(); ++at) {
    const std::string_view code =
        trimmed(std::string_view(lines[at]).substr(0, lines[at].find("//")));
    if (code.starts_with('#')) continue;
    for (const char c : code) depth += (c == '{' || c == '(') - (c == '}' || c == ')');
    if (depth < 0) return at;
    const bool goesOn = at + 1 < lines.size() && trimmed(lines[at + 1]).starts_with("else");
    if (depth == 0 && at >= last && !goesOn && (code.ends_with(';') || code.ends_with('}')))
      return at + 1;
  }
  return lines.size();
}

}  // namespace

std::string excerptOf(const Region& region, const std::filesystem::path& source) {
  Lines lines;
  std::ifstream file(source);
  int number = 0;
  for (std::string line; lines.size() < kMostLines && std::getline(file, line);)
    if (++number >= region.line)
      lines.push_back(line.substr(0, line.find_last_not_of(" \t\r") + 1));
  if (lines.empty() || !mayStartRegion(lines[0])) return toString(region);

  int last = region.line;
  for (const Stmt& stmt : region.body) last = std::max(last, stmt.line);
  lines.resize(lengthOf(lines, last - region.line));
  size_t indent = std::string::npos;
  for (const std::string& line : lines)
    if (!line.starts_with('#')) indent = std::min(indent, line.find_first_not_of(" \t"));
  std::string text;
  for (const std::string& line : lines)
    text += (line.starts_with('#') ? line : line.substr(std::min(indent, line.size()))) + "\n";
  return lines.size() == kMostLines ? text + "...\n" : text;
}

}  // namespace lw
