#pragma once

#include <cmath>
#include <string>
#include <vector>

#include "measure/roofs.h"
#include "measure/trial.h"
#include "schedule/script.h"

namespace lw {

/// Times and checks scripts for one call of one region: all that a search knows of machines.
class Referee {
 public:
  virtual ~Referee() = default;

  /// Says that the script will be prepared next, so that building it may start. It is only a guess,
  /// and so is TooSlow if it takes far longer to compile than the untuned one.
  virtual void expect(const Script& /*script*/) {}

  /// Builds the scripts side by side. Nothing is timed meanwhile.
  virtual void prepare(const std::vector<Script>& scripts) = 0;

  /// Times a prepared script, or the empty one, and checks its outputs.
  virtual Trial time(const Script& script, double limitSeconds) = 0;

  /// The slower checks, which a script that has been timed must pass before it may win.
  virtual Trial confirm(const Script& script) = 0;
};

/// One call's time as written; infinite if all that is known is that it is long.
struct OriginalTime {
  double seconds = INFINITY;
  bool estimated = true;  ///< From a smaller call.
};

/// What a referee finds out before the first trial.
struct Baseline {
  OriginalTime original;
  std::string machine;  ///< See describeMachine().
  Roofs roofs;
  /// If trials run a part of the call, the size that was cut, such as "steps=40". Times are scaled.
  std::string shortening;
};

/// A referee for a captured call.
class CallReferee : public Referee {
 public:
  virtual Baseline baseline() const = 0;
};

}  // namespace lw
