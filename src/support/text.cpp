#include "support/text.h"

#include <fmt/core.h>

#include <cctype>

namespace lw {

bool isWordCharacter(char character) {
  const auto byte = static_cast<unsigned char>(character);
  return std::isalnum(byte) || byte == '_' || byte == '$' || byte >= 0x80;
}

std::string counted(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace lw
