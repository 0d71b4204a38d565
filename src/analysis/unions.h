#pragma once

#include <functional>
#include <string>
#include <vector>

#include "analysis/sets.h"

// Unions of sets with hidden names, as OpenScop files hold them. A name that is not listed is
// hidden: a point belongs to the set if some value of that name fits.

namespace lw {

using SetUnion = std::vector<Constraints>;

/// Throws Refusal past the quota.
bool isSubset(const SetUnion& a, const SetUnion& b, const Names& visible);

/// A statement's instances, and when each runs.
struct TimedInstances {
  SetUnion points;
  Names iterators;
  std::vector<Affine> time;  ///< May use the hidden names. It is padded with zeros.
  /// The C statement, given the C text of each iterator's value.
  std::function<std::string(const Names&)> text;
  std::vector<size_t> parallel;  ///< The positions in `time` whose loops are shared by threads.
};

/// C loops, made by isl, that run the instances in order. `counters` names the loop for each
/// position of the times. Throws Refusal past the quota, or if some instance has no first one
/// before it.
std::string scanningLoops(const std::vector<TimedInstances>& statements, const Names& parameters,
                          const Names& counters);

}  // namespace lw
