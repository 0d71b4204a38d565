#include "frontend/prescan.h"

#include <optional>
#include <set>

#include "frontend/words.h"
#include "support/error.h"
#include "support/files.h"

namespace lw {
namespace {

namespace fs = std::filesystem;
constexpr size_t kAbsent = std::string_view::npos;

/// The length of the literal that `text` starts with. One left open ends with its line.
size_t literalLength(std::string_view text) {
  size_t length = 1;
  while (length < text.size() && text[length] != text[0] && text[length] != '\n')
    length += text[length] != '\\' ? 1 : text.substr(length + 1).starts_with("\r\n") ? 3 : 2;
  return std::min(length + 1, text.size());
}

std::string withoutComments(std::string_view text) {
  std::string code;
  for (size_t at = text.find_first_of("/\"'"); at != kAbsent; at = text.find_first_of("/\"'")) {
    code += text.substr(0, at);
    text.remove_prefix(at);
    if (text.starts_with("//")) {
      text.remove_prefix(std::min(text.find('\n'), text.size()));
    } else if (text.starts_with("/*")) {
      text.remove_prefix(std::min(text.find("*/", 2), text.size() - 2) + 2);
      code += ' ';
    } else {
      const size_t length = text[0] == '/' ? 1 : literalLength(text);
      code += text.substr(0, length);
      text.remove_prefix(length);
    }
  }
  return code += text;
}

bool hasMarkerWord(std::string_view text) {
  return containsWord(text, "autotune") || containsWord(text, "loopwright") ||
         containsWord(text, "scop") || containsWord(text, "endscop");
}

/// The names after each `include`, whether or not the line is live.
std::vector<std::string_view> includedNames(std::string_view text) {
  constexpr std::string_view kWord = "include";
  std::vector<std::string_view> names;
  for (size_t at = findText(text, kWord); at != kAbsent; at = findText(text, kWord, at + 1)) {
    const size_t open = text.find_first_not_of(" \t\\\r\n", at + kWord.size());
    if (open == kAbsent || (text[open] != '"' && text[open] != '<')) continue;
    const size_t close = text.find_first_of("\">\n", open + 1);
    if (close != kAbsent) names.push_back(text.substr(open + 1, close - open - 1));
  }
  return names;
}

class HeaderWalk {
 public:
  HeaderWalk(const std::vector<std::string>& folders, const Adoption& adoption)
      : folders_(folders), adoption_(adoption) {}

  bool findsMarker(const fs::path& file) {
    if (isTooLargeToParse(file)) return true;
    std::string text;
    try {
      text = readFile(file);
    } catch (const InputError&) {
      return false;  // The compiler will say what is wrong, if it needs the file.
    }
    if (mentionsMarker(text, adoption_)) return true;
    for (const std::string_view name : includedNames(text))
      if (const auto header = locateNew(name, file.parent_path()); header && findsMarker(*header))
        return true;
    return false;
  }

 private:
  /// Where a header is, unless it has been met before or is the system's.
  std::optional<fs::path> locateNew(std::string_view name, const fs::path& beside) {
    std::error_code absent;
    std::optional<fs::path> found;
    if (!tried_.insert((beside / name).lexically_normal()).second) return std::nullopt;
    if (is_regular_file(beside / name, absent)) found = beside / name;
    if (!found && !searched_.emplace(name).second) return std::nullopt;
    for (auto folder = folders_.begin(); !found && folder != folders_.end(); ++folder)
      if (is_regular_file(fs::path(*folder) / name, absent)) found = fs::path(*folder) / name;
    return found;
  }

  const std::vector<std::string>& folders_;
  const Adoption& adoption_;
  std::set<std::string> tried_, searched_;
};

}  // namespace

bool isTooLargeToParse(const fs::path& source) {
  std::error_code unknown;
  return fs::file_size(source, unknown) > kMostSourceMegabytes << 20 && !unknown;
}

bool mentionsMarker(std::string_view text, const Adoption& adoption) {
  const auto isSuspect = [&](std::string_view code) {
    return hasMarkerWord(code) || adoption.mayApplyTo(code);
  };
  return isSuspect(text) && isSuspect(withoutComments(text));
}

bool mayHoldMarkers(const fs::path& source, const std::vector<std::string>& includeFolders,
                    const Adoption& adoption) {
  std::error_code absent;
  // Reading a pipe would take the text away from the compiler.
  return is_regular_file(source, absent) &&
         HeaderWalk(includeFolders, adoption).findsMarker(source);
}

}  // namespace lw
