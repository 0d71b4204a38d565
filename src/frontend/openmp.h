#pragma once

#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "frontend/token_log.h"

// Reads the words of OpenMP's directives.

namespace lw {

using Choices = std::initializer_list<std::string_view>;
using Pragmas = std::vector<const LoggedToken*>;

bool isOneOf(std::string_view word, Choices choices);
bool startsWithAny(const LoggedToken& pragma, Choices phrases);

/// A word of a directive's name, or one of its clauses.
struct PragmaPart {
  std::string name;
  std::vector<std::string> arguments;
};
std::vector<PragmaPart> partsOf(const LoggedToken& pragma);

/// The variables that a list names, without those in its array sections.
std::vector<std::string> listedNames(const std::vector<std::string>& list);

Refusal unsupported(const LoggedToken& pragma, std::string_view where);

/// What the directives on a loop say.
struct OpenMpLoop {
  enum class Kind {
    Simd,
    Parallel,  ///< `parallel for`, or `parallel` directly on `for`: it starts a team.
    Team,      ///< `for`: every thread of a team reaches it.
  };
  Kind kind = Kind::Simd;
  int line = 0;
  size_t collapse = 1;
  bool keepsCounter = false;  ///< `simd` gives the counters their final values.
  bool balances = false;      ///< Its schedule evens out iterations of unequal length.
  std::vector<std::string> privates, firstprivates, lastprivates;
  std::map<std::string, std::string> reductions;  ///< The operator, by variable.
  std::string condition, threads;                 ///< Of `if` and `num_threads`, in C; or empty.
};

/// Of the pragmas directly before a loop, those that make an OpenMpLoop of it; or none.
Pragmas loopDirectives(const Pragmas& pragmas);

/// Whether those directives share the loop among threads.
bool sharesLoop(const Pragmas& directives);

/// Nothing if the compiler ignores the directives, as it does all but `simd` under `simdOnly`.
/// Throws Refusal for a clause that a region cannot honour.
std::optional<OpenMpLoop> readOpenMpLoop(const Pragmas& directives, bool simdOnly);

}  // namespace lw
