#pragma once

#include <clang/Basic/SourceLocation.h>

#include <optional>
#include <string>
#include <unordered_set>
#include <vector>

#include "frontend/directive.h"
#include "frontend/token_log.h"

namespace clang {
class Preprocessor;
}

namespace lw {

struct Marker {
  enum class Kind { AutotuneFor, Loopwright, Scop, EndScop };
  Kind kind = Kind::AutotuneFor;
  size_t token = 0;  ///< Its entry in the log.
  clang::SourceLocation location;
  std::vector<clang::SourceLocation> wordLocations;  ///< And last, that of the line's end.
  std::vector<Clause> clauses;
  size_t endToken = 0;  ///< Of a scop: the entry of its endscop.
};

/// Something wrong with a directive.
struct MarkerFault {
  clang::SourceLocation location;
  std::string message;
};

/// What the preprocessor saw that the syntax tree does not show.
struct Transcript {
  TokenLog log;
  std::vector<Marker> markers;
  std::vector<MarkerFault> errors, warnings;
  std::optional<MarkerFault> passedLimit;  ///< If set, the parser was stopped there.
  std::vector<SourceText> headers;
  std::vector<Include> includes;
  /// The locations of the tokens that stand for clauses: an error there is the directive's.
  std::unordered_set<unsigned> clauseLocations;
};

/// Makes the preprocessor fill in the transcript, which must outlive it.
///
/// So that Clang resolves the names in a marker's clauses, the parser sees in the marker's place
/// `if ((void)(OBJECT)..., (void)(VALUE)..., 0) {} else`, with the values in the order of
/// valuesOf().
void recordTranscript(clang::Preprocessor& preprocessor, Transcript& transcript);

/// Pairs the scops, and adds an error for each marker that the wrong thing follows.
void checkMarkerPlacement(Transcript& transcript);

}  // namespace lw
