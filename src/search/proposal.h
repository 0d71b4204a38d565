#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "plan/space.h"

namespace lw {

/// A point of a space, as far as a search cares.
struct Proposal {
  Decisions decisions;
  Script script;
  std::vector<Knob> knobs;
  double estimatedSeconds = 1;
  std::map<std::string, double> shares;  ///< See estimateShares().

  /// The value of every knob, whether decided or seeded.
  Decisions settings() const {
    Decisions all;
    for (const Knob& knob : knobs) all[knob.name] = knob.chosen;
    return all;
  }
};

/// Has no answer for decisions that lead to no script.
using Resolver = std::function<std::optional<Proposal>(const Decisions&)>;

}  // namespace lw
