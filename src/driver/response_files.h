#pragma once

#include <string>
#include <string_view>
#include <vector>

// Command lines as text, in the syntax of gcc's @FILE: white space separates words, quotes of
// either kind join them, and a backslash takes the next character as it is.

namespace lw {

using Words = std::vector<std::string>;

Words splitArguments(std::string_view text);

/// The reverse of splitArguments().
std::string joinArguments(const Words& words);

/// Replaces each @FILE by its words. One that is not a readable, regular file stays as it is.
Words expandResponseFiles(const Words& words);

}  // namespace lw
