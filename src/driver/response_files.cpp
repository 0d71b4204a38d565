#include "driver/response_files.h"

#include <unistd.h>

#include <cctype>
#include <filesystem>
#include <utility>

#include "support/files.h"
#include "support/text.h"

namespace lw {
namespace {

/// Ends a cycle of files, which the compiler then reports.
constexpr int kMostFiles = 2000;

bool isSpace(char character) { return std::isspace(static_cast<unsigned char>(character)); }

/// Reading a pipe would take the text away from the compiler.
bool canBeRead(const std::string& path) {
  std::error_code absent;
  return std::filesystem::is_regular_file(path, absent) && access(path.c_str(), R_OK) == 0;
}

/// Clang skips a byte-order mark, and so takes the first word for a flag.
Words wordsInFile(const std::string& path) {
  const std::string text = readFile(path);
  const size_t start = text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0;
  return splitArguments(std::string_view(text).substr(start));
}

void expand(const Words& words, Words& result, int& files) {
  for (const std::string& word : words) {
    if (word.starts_with('@') && canBeRead(word.substr(1)) && ++files <= kMostFiles)
      expand(wordsInFile(word.substr(1)), result, files);
    else
      result.push_back(word);
  }
}

}  // namespace

Words splitArguments(std::string_view text) {
  Words words;
  bool inWord = false;
  char quote = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    const char character = text[at];
    if (!quote && isSpace(character)) {
      inWord = false;
      continue;
    }
    if (!std::exchange(inWord, true)) words.emplace_back();
    if (character == '\\' && at + 1 < text.size())
      words.back() += text[++at];
    else if (quote && character == quote)
      quote = 0;
    else if (!quote && (character == '"' || character == '\''))
      quote = character;
    else
      words.back() += character;
  }
  return words;
}

std::string joinArguments(const Words& words) {
  std::string text;
  for (const std::string& word : words) {
    if (!text.empty()) text += ' ';
    if (word.empty()) text += "''";
    for (const char character : word) {
      if (isSpace(character) || character == '\\' || character == '"' || character == '\'')
        text += '\\';
      text += character;
    }
  }
  return text;
}

Words expandResponseFiles(const Words& words) {
  Words result;
  int files = 0;
  expand(words, result, files);
  return result;
}

}  // namespace lw
