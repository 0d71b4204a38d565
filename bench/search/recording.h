#pragma once

#include <istream>
#include <map>

#include "search/proposal.h"

// A recording is text. After `version 1` comes a tree of decisions, parents first:
//
//   knob NAME SEED OPTION...   A subtree follows for each option.
//   point NUMBER ESTIMATE      A leaf. Leaves with one script share a number.
//
// Then comes `times NUMBER SECONDS...` for each point, with `inf` for a run that was stopped.

namespace lw {

struct DecisionTree {
  Knob knob;  ///< `chosen` is the seed.
  std::map<int64_t, DecisionTree> children;
  int point = 0;
  double estimatedSeconds = 1;
};

std::string toText(const DecisionTree& tree);

/// The script that stands for a point.
Script scriptOfPoint(int point);
int pointOf(const Script& script);

struct Recording {
  DecisionTree tree;
  std::map<int, std::vector<double>> times;

  /// Throws InputError.
  explicit Recording(std::istream& text);

  /// Answers as the space that was recorded did.
  Proposal resolve(const Decisions& decisions) const;
};

}  // namespace lw
