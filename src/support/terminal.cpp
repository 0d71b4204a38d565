#include "support/terminal.h"

#include <fmt/color.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <utility>

namespace lw {
namespace {

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

}  // namespace

bool isCapableTerminal(std::FILE* stream) {
  return isatty(fileno(stream)) && variable("TERM") != "dumb";
}

std::string painted(std::string_view text, Tone tone, std::FILE* stream) {
  using enum fmt::terminal_color;
  constexpr std::array kColours = {green, cyan, magenta, red};
  if (!isCapableTerminal(stream) || !variable("NO_COLOR").empty()) return std::string(text);
  return fmt::format(fmt::emphasis::bold | fg(kColours.at(static_cast<size_t>(tone))), "{}", text);
}

void printDiagnostic(std::string line) {
  using Kind = std::pair<std::string_view, Tone>;
  constexpr std::array<Kind, 3> kKinds = {
      {{" remark:", Tone::Note}, {" warning:", Tone::Warning}, {" error:", Tone::Error}}};
  const auto placeOf = [&](const Kind& kind) { return line.find(kind.first); };
  const Kind first = std::ranges::min(kKinds, {}, placeOf);
  if (const size_t at = placeOf(first); at != std::string::npos)
    line.replace(at, first.first.size(), painted(first.first, first.second, stderr));
  fmt::print(stderr, "{}\n", line);
}

}  // namespace lw
