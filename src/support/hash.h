#pragma once

#include <string>
#include <string_view>

namespace lw {

/// Sixteen hexadecimal digits, the same on every machine and in every release.
std::string stableHash(std::string_view text);

}  // namespace lw
