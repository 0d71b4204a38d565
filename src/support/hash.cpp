#include "support/hash.h"

#include <fmt/core.h>
#include <xxhash.h>

namespace lw {

std::string stableHash(std::string_view text) {
  return fmt::format("{:016x}", XXH64(text.data(), text.size(), 0));
}

}  // namespace lw
