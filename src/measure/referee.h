#pragma once

#include <vector>

#include "measure/trial.h"
#include "schedule/script.h"

namespace lw {

/// Times and checks scripts for one call of one region: all that a search knows of machines.
class Referee {
 public:
  virtual ~Referee() = default;

  /// Builds the scripts side by side. Nothing is timed meanwhile.
  virtual void prepare(const std::vector<Script>& scripts) = 0;

  /// Times a prepared script, or the empty one, and checks its outputs.
  virtual Trial time(const Script& script, double limitSeconds) = 0;

  /// The slower checks, which a script that has been timed must pass before it may win.
  virtual Trial confirm(const Script& script) = 0;
};

}  // namespace lw
