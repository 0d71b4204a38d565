#pragma once

#include <string>
#include <vector>

#include "driver/user_terms.h"
#include "schedule/crossing.h"

namespace lw {

/// Why a nest has no threads or no vectors.
struct Obstacle {
  std::string lacking;  ///< "threads", "vectors", or "threads or vectors".
  std::string reason;
  std::string advice;  ///< Empty if there is nothing to change.

  bool operator==(const Obstacle&) const = default;
};

/// Finds in the normal form what keeps a nest from threads and from vectors. `path` leads to an
/// innermost loop of a schedule that a script has made of the form, and `crossings` are the form's.
std::vector<Obstacle> obstaclesTo(const Model& scheduled, const Path& path, bool mayThread,
                                  const Schedule& form, const std::vector<Crossing>& crossings,
                                  const UserTerms& terms);

}  // namespace lw
