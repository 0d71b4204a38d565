#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace lw {

/// The elements [begin, end) of a list of tokens.
struct TokenRange {
  size_t begin = 0, end = 0;

  bool empty() const { return begin == end; }
  bool contains(const TokenRange& other) const { return begin <= other.begin && other.end <= end; }
};

/// An expression in a clause.
struct ClauseValue {
  TokenRange tokens;                ///< Empty if it was left out.
  std::optional<int64_t> constant;  ///< Filled in once the expression has been resolved.
};

/// One dimension of an array section: `[lower:length]`, or `[lower]`.
struct Section {
  size_t bracket = 0;
  ClauseValue lower, length;
};

/// One element of a clause's list, such as `w->p[0:n]` or `n=4000`.
struct ClauseItem {
  TokenRange object;
  std::string path;  ///< The object's names joined by dots, as in BoundRegion::paths.
  /// In `struct_info`, `object` is the variable alone, and these tokens name the members after it:
  /// `body.x` may stand for `body[i].x`, which no compiler would resolve.
  std::vector<size_t> members;
  std::vector<Section> sections;
  ClauseValue value;  ///< Of a hint.
};

struct Clause {
  std::string name;
  std::string keyword;  ///< The map type, the reduction operator or the hardware.
  std::vector<ClauseItem> items;
};

struct DirectiveError : std::runtime_error {
  DirectiveError(size_t token, const std::string& message)
      : std::runtime_error(message), token(token) {}
  size_t token;  ///< The one at fault; one past the last for the end of the line.
};

/// Parses a marker's clauses, from `tokens[first]` on. Names and expressions are only delimited:
/// resolving them is the compiler's job. Throws DirectiveError.
std::vector<Clause> parseClauses(const std::vector<std::string>& tokens, size_t first);

/// The expressions of all the clauses that were not left out, in order.
std::vector<ClauseValue*> valuesOf(std::vector<Clause>& clauses);

}  // namespace lw
