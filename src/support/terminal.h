#pragma once

#include <cstdio>
#include <string>
#include <string_view>

namespace lw {

/// Whether the stream is a terminal that can rewrite a line.
bool isCapableTerminal(std::FILE* stream);

enum class Tone { Good, Note, Warning, Error };

/// The text in that tone's colour, if the stream is such a terminal and NO_COLOR is not set.
std::string painted(std::string_view text, Tone tone, std::FILE* stream);

/// Prints a line such as `app.c:3: remark: ...` on standard error, with its kind in colour.
void printDiagnostic(std::string line);

}  // namespace lw
