#pragma once

#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "frontend/directive.h"
#include "frontend/marked_source.h"

namespace lw {

/// A token of the preprocessed program, or a whole pragma.
struct LoggedToken {
  enum class Kind { Plain, Pragma, Marker };
  Kind kind = Kind::Plain;
  std::string text;
  std::vector<std::string> words;  ///< Of a pragma; with macros expanded if it is OpenMP's.
  int line = 0;                    ///< Of a pragma.

  bool isEditable = false;  ///< It lies in a file that can be rewritten.
  bool fromMacro = false;   ///< Or from `_Pragma`.
  /// The bytes that hold it, or the outermost macro invocation that made it.
  size_t begin = 0, end = 0;
};

/// What stands in the way of writing out a macro invocation, or of trusting our reading of it.
struct MacroQuirks {
  std::string unportableName;  ///< Would mean something else if the compiler read it again.
  bool ambiguousLine = false;  ///< Compilers disagree on __LINE__ in an invocation of many lines.
};

/// The user's part of the preprocessed program. It ties the syntax tree back to the files'
/// bytes, and shows the pragmas that the tree leaves out.
struct TokenLog {
  std::vector<LoggedToken> tokens;
  std::unordered_map<unsigned, size_t> byLocation;  ///< Keyed by the parser's encoding.
  std::map<size_t, MacroQuirks> quirks;             ///< By where the invocation begins.
  std::multiset<size_t> counterUses;                ///< Where __COUNTER__ is expanded.

  const LoggedToken& operator[](size_t token) const { return tokens[token]; }

  /// The pragmas and markers that stand directly before a token.
  TokenRange pragmasBefore(size_t token) const;
  /// The first plain token from `token` on; the number of tokens if there is none.
  size_t nextPlain(size_t token) const;
  /// The pragmas in a range, without the markers.
  std::vector<const LoggedToken*> pragmasIn(TokenRange range) const;
};

/// Works out the edits that remove markers and make room for text around a range of tokens.
class SourceEditor {
 public:
  explicit SourceEditor(const TokenLog& log) : log_(log) {}

  /// These throw Refusal if the text cannot be edited there.
  void removeMarker(size_t token);
  Position before(size_t token);
  Position after(size_t token);
  /// The tokens as text that means the same a few lines up. Throws Refusal if there is none.
  std::string copy(TokenRange range) const;

  std::vector<Replacement> replacements() const;

 private:
  TokenRange invocationOf(size_t token) const;
  std::string spell(TokenRange range) const;
  void checkQuirks(size_t invocation) const;
  void expand(TokenRange invocation);
  Position inside(TokenRange invocation, size_t token);

  const TokenLog& log_;
  std::map<size_t, Replacement> replacements_;
};

/// An expanded invocation calls this macro once for each __COUNTER__ that it used up.
constexpr std::string_view kCounterMacro = "lw_count";

}  // namespace lw
