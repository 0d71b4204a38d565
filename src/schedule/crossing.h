#pragma once

#include <vector>

#include "schedule/schedule.h"

namespace lw {

/// How the pairs of a dependence lie in the loops around both of its statements.
struct Crossing {
  /// Among the pairs that share an iteration of every loop further out, whether some have the sink
  /// in a later iteration of this one, and some in an earlier one.
  struct Direction {
    bool forward = false, backward = false;
  };

  const Dependence* dependence = nullptr;
  Path loops;
  std::vector<Direction> directions;  ///< One for each of `loops`.
  size_t tiedDepth = 0;               ///< Some pair shares an iteration of this many of `loops`.

  /// Whether the last loop of `path` has some pair in different iterations of one run.
  bool isCarriedBy(const Path& path) const;
  /// Whether some pair lies within one run of that loop.
  bool isWithinRunOf(const Path& path) const;
  /// Whether some pair lies within one iteration of it.
  bool isWithinIterationOf(const Path& path) const;
};

/// One for each dependence of the model. They point into `schedule`.
std::vector<Crossing> crossingsOf(const Schedule& schedule);

/// The buffers into which the iterations of the threaded loop at the end of `path`, and of those
/// collapsed with it, combine terms. Each thread needs a copy of them.
std::set<std::string> reducedBy(const Path& path, const std::vector<Crossing>& crossings);

}  // namespace lw
