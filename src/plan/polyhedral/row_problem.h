#pragma once

#include <map>
#include <optional>
#include <set>

#include "analysis/sets.h"
#include "plan/polyhedral/dependence_graph.h"

namespace lw {

/// What one loop counts, by statement.
using LoopRows = std::map<size_t, Affine>;

/// What a row must be for one statement.
struct RowDemand {
  std::vector<Affine> earlier;  ///< Its rows so far.
  bool isNew = false;           ///< Whether it must be linearly independent of those.
  Affine offset;                ///< Multiples of iterators, to which the solution is added.
  Names zero;                   ///< Iterators that it may not use.
};

/// The integer program for the loops of one band. Its unknowns are the coefficients of each
/// statement's row, none of which is negative.
class RowProblem {
 public:
  RowProblem(const Model& model, const DependenceGraph& graph);

  /// The rows along which no edge runs backwards and the longest is shortest; then the simplest.
  std::optional<LoopRows> solve(const std::map<size_t, RowDemand>& demands) const;

 private:
  void addEdge(const GraphEdge& edge);

  const Model& model_;
  std::set<Affine> constraints_;
};

/// Vectors that are at right angles to all the rows, and span the statement's iterators with them.
std::vector<Affine> complementOf(const std::vector<Affine>& rows, const Names& iterators);

}  // namespace lw
