#pragma once

#include <vector>

#include "schedule/schedule.h"

namespace lw {

/// The pairs of a dependence that the rows found so far leave in one iteration.
struct GraphEdge {
  size_t source = 0, sink = 0;
  Constraints pairs;
  bool orders = true;  ///< If not, the pairs are updates of a reduction, and need only be near.
  /// They share a temporary that is not expanded, and so stay in one iteration of this many loops.
  size_t tiedLoops = 0;

  auto operator<=>(const GraphEdge&) const = default;
};

using StatementList = std::vector<size_t>;

/// Statements that share all loops so far.
struct DependenceGraph {
  StatementList statements;  ///< In the order in which they stand.
  std::vector<GraphEdge> edges;

  /// The part that lies among those statements.
  DependenceGraph among(StatementList part) const;
  /// The strongly connected components. No edge runs to an earlier one, and otherwise they keep
  /// their order.
  std::vector<StatementList> components() const;
};

DependenceGraph graphOf(const Schedule& schedule);

}  // namespace lw
