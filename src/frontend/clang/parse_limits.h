#pragma once

#include <clang/Lex/Token.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace lw {

/// Watches the tokens that Clang parses, to stop it before it runs out of memory or of stack. It
/// must be made on the parser's thread, before the parse.
class ParseLimits {
 public:
  /// Returns the limit that the file has passed with this token, if any.
  std::optional<std::string> count(const clang::Token& token, size_t loggedTokens);

 private:
  /// The parser reads `a + b + ...` in a loop, but all else recurses over the tree that it makes.
  /// For each open bracket, the length of such a chain, with those of the brackets around it.
  std::vector<size_t> operators_ = {0};
  uintptr_t stackStart_ = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
};

}  // namespace lw
