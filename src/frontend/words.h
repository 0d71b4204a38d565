#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace lw {

/// Cuts C text into identifiers, numbers and single other characters, and drops white space.
std::vector<std::string> splitWords(std::string_view text);

bool isIdentifier(std::string_view word);

/// As `text.find(part, from)`, and several times as fast on source code.
size_t findText(std::string_view text, std::string_view part, size_t from = 0);

/// Whether `word` stands in `text` other than as part of a longer identifier.
bool containsWord(std::string_view text, std::string_view word);

/// A C string literal with that value.
std::string stringLiteral(std::string_view value);

}  // namespace lw
