#include "frontend/clang/parse_limits.h"

#include <clang/Basic/OperatorPrecedence.h>
#include <fmt/core.h>

namespace lw {
namespace {

namespace tok = clang::tok;

constexpr size_t kMostTokens = 4'000'000, kMostOperators = 10'000;
constexpr uintptr_t kMostStackMegabytes = 6;  // Of the usual 8.

bool extendsChain(const clang::Token& token) {
  return token.isOneOf(tok::period, tok::arrow, tok::l_square) ||
         clang::getBinOpPrecedence(token.getKind(), true, true) > clang::prec::Comma;
}

}  // namespace

std::optional<std::string> ParseLimits::count(const clang::Token& token, size_t loggedTokens) {
  if (loggedTokens >= kMostTokens)
    return fmt::format("with its own headers and macros it has more than {} tokens", kMostTokens);

  if (extendsChain(token) && ++operators_.back() > kMostOperators)
    return fmt::format("an expression has more than {} operators", kMostOperators);
  const bool isInside = operators_.size() > 1;
  const bool endsBlock = token.is(tok::r_brace);
  if (token.isOneOf(tok::l_paren, tok::l_square, tok::l_brace))
    operators_.push_back(operators_.back());
  else if (isInside && (endsBlock || token.isOneOf(tok::r_paren, tok::r_square)))
    operators_.pop_back();
  if (endsBlock || token.isOneOf(tok::semi, tok::comma))
    operators_.back() = operators_.size() > 1 ? operators_.end()[-2] : 0;

  const auto stackEnd = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
  if (stackEnd + (kMostStackMegabytes << 20) < stackStart_)
    return fmt::format("it is nested too deeply to parse in {} MB of stack", kMostStackMegabytes);
  return std::nullopt;
}

}  // namespace lw
