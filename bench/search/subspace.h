#pragma once

#include "recording.h"
#include "search/tuning_space.h"

namespace lw {

struct Subspace {
  DecisionTree tree;
  std::vector<Script> scripts;  ///< By point. The first is the untuned one.
};

/// Starts with the untuned pick, and gives each knob in turn one more of its options, drawn at
/// random, until there are that many scripts or no more options. No time has any part in it.
Subspace growSubspace(const TuningSpace& space, size_t scripts);

}  // namespace lw
