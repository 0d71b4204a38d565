#pragma once

#include <string>

namespace lw {

/// What came of running a candidate.
struct Trial {
  enum class Verdict {
    Passed,
    TooSlow,  ///< Or it hung.
    Unbuilt,
    Crashed,
    Inexact,  ///< Only a worker says so; see Match::Inexact.
    Wrong,
    Unfinished,  ///< No fault of its own: the budget ran out, or the user interrupted.
  };
  Verdict verdict = Verdict::Passed;
  double seconds = 0;  ///< Of the fastest call.
  std::string detail;  ///< Of a failure.
  /// It ran on another kind of machine than the referee's, and its time was scaled.
  bool isConverted = false;
  bool isDisturbed = false;  ///< Other processes kept taking its processors.

  bool passed() const { return verdict == Verdict::Passed; }
};

}  // namespace lw
