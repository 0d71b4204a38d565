#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace lw {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

/// Whether it can be part of a name in C, as gcc and Clang read it.
bool isWordCharacter(char character);

/// Such as "1 call" or "3 calls".
std::string counted(int64_t count, std::string_view noun);

}  // namespace lw
