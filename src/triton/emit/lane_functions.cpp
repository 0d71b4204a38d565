#include "triton/emit/lane_functions.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "codegen/dispatch.h"

namespace lw::triton {
namespace {

constexpr std::string_view kPatterns =
#include "embedded/lane_functions.inc"
    ;

/// The paragraphs of the patterns, by the name of their function up to the number of lanes.
std::map<std::string, std::string> readPatterns() {
  std::map<std::string, std::string> patterns;
  for (size_t at = 0; at < kPatterns.size();) {
    const size_t end = std::min(kPatterns.find("\n\n", at), kPatterns.size());
    const std::string paragraph(kPatterns.substr(at, end - at));
    if (const size_t name = paragraph.find("xN(", paragraph.find("LW_LANEWISE"));
        name != std::string::npos) {
      const size_t start = paragraph.rfind(' ', name) + 1;
      patterns[paragraph.substr(start, name + 1 - start)] = paragraph;
    }
    at = end + 2;
  }
  return patterns;
}

std::string withLanes(std::string text, const std::string& lanes) {
  for (const auto& [word, value] :
       {std::pair<std::string, std::string>{"xN", "x" + lanes}, {"LW_LANES", lanes}})
    for (size_t at = 0; (at = text.find(word, at)) != std::string::npos;)
      text.replace(at, word.size(), value);
  return text + "\n";
}

/// For one lane, the function of four.
std::string scalarForm(const std::string& stem, const std::string& pattern) {
  const std::string type = stem.substr(stem.rfind('_') + 1);
  const auto first = pattern.begin() + static_cast<ptrdiff_t>(pattern.find(stem));
  std::vector<std::string> parameters, arguments;
  for (ptrdiff_t p = 0; p <= std::count(first, std::find(first, pattern.end(), ')'), ','); ++p) {
    parameters.push_back(fmt::format("a{}", p));
    arguments.push_back(fmt::format("lw_splat_{}4(a{})", type, p));
  }
  return fmt::format("#define {0}1({1}) ({0}4({2})[0])\n", stem, fmt::join(parameters, ", "),
                     fmt::join(arguments, ", "));
}

void defineCalledBy(const std::string& code, std::set<std::string>& defined, std::string& text) {
  static const std::map<std::string, std::string> kByStem = readPatterns();
  for (const std::string& word : identifiersIn(code)) {
    const std::string stem = word.substr(0, word.rfind('x') + 1), lanes = word.substr(stem.size());
    const auto pattern = kByStem.find(stem);
    if (pattern == kByStem.end() || !defined.insert(word).second) continue;
    const std::string definition =
        lanes == "1" ? scalarForm(stem, pattern->second) : withLanes(pattern->second, lanes);
    defineCalledBy(definition, defined, text);
    text += definition;
  }
}

}  // namespace

std::string defineLaneFunctions(const std::string& code) {
  std::set<std::string> defined;
  std::string text;
  defineCalledBy(code, defined, text);
  return text;
}

}  // namespace lw::triton
