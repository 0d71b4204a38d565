#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <set>

#include "codegen/dispatch.h"
#include "codegen/kernel.h"
#include "codegen/vector_helpers.h"
#include "support/text.h"

namespace lw {
namespace {

constexpr std::string_view kRuntime =
#include "embedded/runtime.inc"
    ;

/// gcc cannot turn off a group of warnings. The first lets it skip those of the other language.
constexpr std::array kGccWarnings = {"pragmas",
                                     "unknown-pragmas",
                                     "pedantic",
                                     "overlength-strings",
                                     "long-long",
                                     "psabi",
                                     "vla",
                                     "shadow",
                                     "conversion",
                                     "sign-conversion",
                                     "sign-compare",
                                     "float-conversion",
                                     "float-equal",
                                     "double-promotion",
                                     "type-limits",
                                     "overflow",
                                     "div-by-zero",
                                     "parentheses",
                                     "cast-qual",
                                     "cast-align",
                                     "bad-function-cast",
                                     "old-style-cast",
                                     "useless-cast",
                                     "padded",
                                     "inline",
                                     "zero-as-null-pointer-constant",
                                     "declaration-after-statement",
                                     "unused-function",
                                     "unused-variable",
                                     "unused-but-set-variable",
                                     "unused-parameter",
                                     "unused-local-typedefs",
                                     "unused-macros",
                                     "uninitialized",
                                     "maybe-uninitialized",
                                     "array-bounds",
                                     "stringop-overflow",
                                     "strict-overflow",
                                     "null-dereference",
                                     "aggressive-loop-optimizations",
                                     "duplicated-branches",
                                     "duplicated-cond",
                                     "int-in-bool-context",
                                     "bool-operation",
                                     "bool-compare",
                                     "tautological-compare",
                                     "logical-op",
                                     "logical-not-parentheses",
                                     "shift-negative-value",
                                     "shift-count-overflow",
                                     "shift-count-negative",
                                     "address"};

std::string silenceWarnings() {
  std::string text =
      "#pragma GCC diagnostic push\n#ifdef __clang__\n"
      "#pragma clang diagnostic ignored \"-Weverything\"\n#else\n";
  for (const char* warning : kGccWarnings)
    text += fmt::format("#pragma GCC diagnostic ignored \"-W{}\"\n", warning);
  return text + "#endif\n";
}

/// Whether a program may reasonably define `word` as a macro.
bool isOpenToMacros(std::string_view word) {
  static const std::set<std::string_view> kLanguage = {
      "and",      "and_eq", "bitand",  "bitor",  "break",   "char",   "compl",  "const",
      "continue", "define", "defined", "do",     "double",  "elif",   "else",   "endif",
      "enum",     "extern", "float",   "for",    "if",      "ifdef",  "ifndef", "int",
      "long",     "not",    "not_eq",  "or",     "or_eq",   "pragma", "return", "short",
      "signed",   "sizeof", "static",  "struct", "typedef", "undef",  "union",  "unsigned",
      "void",     "while",  "xor",     "xor_eq"};
  return std::isalpha(static_cast<unsigned char>(word[0])) && !word.starts_with("lw_") &&
         !word.starts_with("LW_") && !kLanguage.contains(word);
}

/// The length of the comment, literal, word or other character that `code` starts with.
size_t tokenLength(std::string_view code) {
  if (code.starts_with("//")) return std::min(code.find('\n'), code.size());
  if (code.starts_with("/*")) return std::min(code.find("*/", 2), code.size() - 2) + 2;
  size_t length = 1;
  if (code[0] == '"' || code[0] == '\'') {
    while (length < code.size() && code[length] != code[0]) length += code[length] == '\\' ? 2 : 1;
    return std::min(length + 1, code.size());
  }
  const bool isNumber = std::isdigit(static_cast<unsigned char>(code[0]));
  while (isWordCharacter(code[0]) && length < code.size() &&
         (isWordCharacter(code[length]) || (isNumber && code[length] == '.')))
    ++length;
  return length;
}

/// `code`, out of the reach of macros from the command line such as -Dsize=100.
std::string hideFromMacros(const std::string& code) {
  std::string before = "// The program's own macros are set aside until its text begins.\n", after;
  for (const std::string& word : identifiersIn(code)) {
    if (!isOpenToMacros(word)) continue;
    before += fmt::format("#pragma push_macro(\"{0}\")\n#undef {0}\n", word);
    after += fmt::format("#pragma pop_macro(\"{}\")\n", word);
  }
  return before + "\n" + code + "\n" + after;
}

}  // namespace

std::set<std::string> identifiersIn(std::string_view code) {
  std::set<std::string> words;
  while (!code.empty()) {
    const std::string_view token = code.substr(0, tokenLength(code));
    if (isWordCharacter(token[0])) words.emplace(token);
    code.remove_prefix(token.size());
  }
  return words;
}

std::string printFilePrefix(const std::vector<std::string>& regions) {
  std::string code;
  for (const std::string& region : regions) code += "\n" + region;
  code = std::string(kRuntime) + kernelPrelude() + defineVectorHelpers(identifiersIn(code)) + code;
  return silenceWarnings() + hideFromMacros(code) + "#pragma GCC diagnostic pop\n";
}

}  // namespace lw
