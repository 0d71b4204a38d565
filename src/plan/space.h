#pragma once

#include <map>
#include <string>
#include <vector>

#include "plan/normal_form.h"
#include "schedule/script.h"
#include "support/target.h"

namespace lw {

/// What a region is planned for.
struct Conditions {
  Target target;
  int threads = 1;  ///< One keeps `parallel` out of scripts.
  Sizes sizes;      ///< Parameters that are absent count as large.
};

/// A choice that a sketch made.
struct Knob {
  std::string name;
  std::vector<int64_t> options;  ///< Neighbours in the list behave alike.
  int64_t chosen = 0;
};

/// Values for knobs, by name. A knob with no valid value here takes its analytic seed.
using Decisions = std::map<std::string, int64_t>;

/// A legal script, and the knobs met on the way to it; which those are depends on the decisions.
struct Point {
  Script script;
  Schedule schedule;
  std::vector<Knob> knobs;
  bool isCutShort = false;  ///< Whether some plan was given up at a quota.
};

/// The scripts that the sketches can write for a region.
struct Space {
  NormalForm form;
  Conditions conditions;

  /// A pure function of the decisions.
  Point resolve(const Decisions& decisions) const;
  /// Any point, profitable or not.
  Point random(uint64_t seed) const;
};

}  // namespace lw
