#pragma once

#include <random>
#include <vector>

#include "search/proposal.h"

namespace lw {

/// A point that is not resolved yet: one that is, with some knobs turned.
struct KnobMove {
  const Proposal* from;
  Decisions turned;
};

/// Every turn of one knob of each leader, and at random turns of several and crosses of two
/// leaders. The leaders come fastest first, and the faster ones get more of the offspring.
std::vector<KnobMove> movesAround(const std::vector<const Proposal*>& leaders,
                                  std::mt19937_64& random);

/// Resolves decisions that were made for another point, whose knobs may have had other options.
/// A knob that lacks the value decided takes the nearest that it has.
std::optional<Proposal> resolveNearest(const Resolver& resolve, Decisions decisions);

}  // namespace lw
