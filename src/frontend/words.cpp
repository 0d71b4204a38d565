#include "frontend/words.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cstring>

#include "support/text.h"

namespace lw {

bool isIdentifier(std::string_view word) {
  return !word.empty() && !std::isdigit(static_cast<unsigned char>(word[0])) &&
         std::ranges::all_of(word, isWordCharacter);
}

std::vector<std::string> splitWords(std::string_view text) {
  std::vector<std::string> words;
  bool inWord = false;
  for (const char character : text) {
    if (inWord && isWordCharacter(character))
      words.back() += character;
    else if (!std::isspace(static_cast<unsigned char>(character)))
      words.emplace_back(1, character);
    inWord = isWordCharacter(character);
  }
  return words;
}

size_t findText(std::string_view text, std::string_view part, size_t from) {
  const void* found = memmem(text.data() + from, text.size() - from, part.data(), part.size());
  return found ? static_cast<const char*>(found) - text.data() : std::string_view::npos;
}

bool containsWord(std::string_view text, std::string_view word) {
  for (size_t at = findText(text, word); at != std::string_view::npos;
       at = findText(text, word, at + 1)) {
    const size_t end = at + word.size();
    if ((at == 0 || !isWordCharacter(text[at - 1])) &&
        (end == text.size() || !isWordCharacter(text[end])))
      return true;
  }
  return false;
}

std::string stringLiteral(std::string_view value) {
  std::string literal = "\"";
  for (const char character : value) {
    const bool mayEndTrigraph = character == '?' && literal.back() == '?';
    if (character == '"' || character == '\\' || mayEndTrigraph) literal += '\\';
    if (character == '\n' || character == '\r')
      literal += fmt::format("\\{:03o}", static_cast<int>(character));
    else
      literal += character;
  }
  return literal + '"';
}

}  // namespace lw
