#pragma once

#include <optional>

#include "schedule/schedule.h"
#include "schedule/script.h"

// Explains a polyhedral schedule as a few primitives, after Lossing et al., "Recover Polyhedral
// Transformations From Polyhedral Scheduler". See docs/recovery.md.

namespace lw {

enum class AlphaPriority { Schedule, Primitive };
enum class BetaStrategy { MaxFuse, MaxSplit, Isolate };
enum class BetaTargeting { Statement, Segment, Group };

/// What is left open is chosen for the shortest script.
struct RecoveryOptions {
  std::optional<AlphaPriority> priority;
  std::optional<BetaStrategy> strategy;
  std::optional<BetaTargeting> targeting;
  /// A quotient comes from tiling wherever it can, even if a `reshape` by it would be shorter.
  bool prefersTiles = false;
};

/// Steps that give `source` the loop tree and the rows of `target`; they are replayed to be sure.
/// Both schedule the same statements, by number, over the same iterators. No loop of `source` is
/// mapped or holds a pack, and those of `target` are ignored. Dependences are not checked.
Script recoverScript(const Schedule& source, const Schedule& target,
                     const RecoveryOptions& options = {});

/// Whether both have the same 2d+1 form.
bool haveSameTimes(const Schedule& a, const Schedule& b);

}  // namespace lw
