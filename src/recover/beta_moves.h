#pragma once

#include <optional>
#include <vector>

#include "recover/outline.h"

// A split lowers one entry of Outline::shared, and a fuse raises one. So a way from one outline to
// another is settled by its reorders, and loops are cut or joined only when one of those needs it.
// No split is then undone by a fuse for nothing.

namespace lw {

/// One reorder, of the nodes that have `depth` loops around them.
struct BetaMove {
  std::vector<size_t> order;  ///< Of all the statements afterwards.
  size_t depth = 0;

  bool operator==(const BetaMove&) const = default;
};

struct BetaStep {
  enum class Kind { Split, Fuse, Reorder };
  Kind kind = Kind::Split;
  std::vector<size_t> statements;  ///< Those that the step names.
  size_t outer = 0, end = 0;       ///< The depths of the loops that are cut or joined.
};

/// An outline on its way to a goal, and the steps taken so far.
class BetaWalk {
 public:
  /// `depths` has the number of loops around each statement. It and `goal` must outlive the walk.
  BetaWalk(Outline start, const Outline& goal, const std::vector<size_t>& depths);

  const Outline& outline() const { return outline_; }
  /// Fails, and changes nothing, if a statement that it moves is not that deep.
  bool take(const BetaMove& move);
  /// The order must be the goal's. Adds the last splits, and then the last fuses.
  std::vector<BetaStep> finish() &&;

 private:
  void setShared(size_t place, size_t loops);
  /// What two statements share in the goal, if they are neighbours there.
  std::optional<size_t> wantedBetween(size_t first, size_t second) const;
  /// Makes whole siblings of the blocks from `first` to `end` that the move takes apart.
  void prepare(const BetaMove& move, const std::vector<size_t>& places, size_t first, size_t end);

  Outline outline_;
  const Outline& goal_;
  const std::vector<size_t>& depths_;
  std::vector<size_t> goalPlaces_;
  std::vector<BetaStep> steps_;
};

}  // namespace lw
