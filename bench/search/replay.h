#pragma once

#include "recording.h"
#include "search/learner.h"

namespace lw {

/// The first points that the tuner's own search tries. Each run of a point gives one of its
/// recorded times. A cold search starts from a random point, in place of the untuned one.
std::vector<int> replaySearch(const Recording& recording, const LearnerMaker& makeLearner,
                              uint64_t seed, size_t trials, bool isCold);

}  // namespace lw
