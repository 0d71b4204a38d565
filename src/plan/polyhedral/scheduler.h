#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "analysis/sets.h"
#include "schedule/times.h"

// A scheduler after Pluto (Bondhugula et al., PLDI 2008). It finds one row at a time for all the
// statements that share a loop, with the least bound on the distances of their dependences.

namespace lw {

enum class FusionPolicy {
  Smart,    ///< Parts that do not depend on each other both ways share loops if they are as deep.
  Maximal,  ///< They share loops wherever a row exists.
  Minimal,  ///< They share none.
};

struct SchedulerOptions {
  FusionPolicy fusion = FusionPolicy::Smart;
  /// If not, each band has one loop, after which the parts may go their own ways.
  bool seeksBands = true;
  /// By statement, iterators whose coefficients are 0 until its rows span the others. Where no row
  /// meets that, it is dropped.
  std::map<size_t, Names> innermost;
  /// By statement, a label. Those with different labels share no loop that they need not.
  std::map<size_t, int> apart;
};

/// Perfectly nested loops along which no dependence runs backwards, so that they can be tiled.
struct PermutableBand {
  std::vector<size_t> statements;
  size_t depth = 0;  ///< How many loops are around the first.
  size_t loops = 0;
};

struct AffineSchedule {
  std::vector<Time> times;            ///< By statement.
  Quotients quotients;                ///< Of the times that were kept.
  std::vector<PermutableBand> bands;  ///< Outer ones first.
  std::set<size_t> relaxed;           ///< The statements whose `innermost` was dropped.
};

/// Schedules the statements of `start.roots[root]`, or else all; the others keep their times.
/// Returns nothing if there is no schedule, or data decides the length of a loop. Throws Refusal
/// past its quota.
std::optional<AffineSchedule> scheduleAffinely(const Schedule& start,
                                               const SchedulerOptions& options,
                                               std::optional<size_t> root = {});

}  // namespace lw
