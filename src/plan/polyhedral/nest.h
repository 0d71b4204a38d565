#pragma once

#include <optional>

#include "plan/draft.h"
#include "plan/polyhedral/dependence_graph.h"
#include "plan/polyhedral/scheduler.h"

namespace lw {

/// One outermost loop of the normal form, and whatever steps make of it.
class Nest {
 public:
  Nest(Draft& draft, size_t root);

  Draft& draft() const { return draft_; }
  /// Names the nest's knobs.
  const Band& band() const { return band_; }
  /// By their present numbers.
  StatementList statements() const;
  /// The first of those with the most loops.
  size_t deepest() const;
  const std::string& nameOf(size_t statement) const;

  /// Takes the steps, with the expansion of temporaries if they need it.
  bool attempt(Script steps) const;

  /// What the scheduler makes of it, as long as it has not been split. Throws Refusal past the
  /// quota.
  std::optional<AffineSchedule> schedule(const SchedulerOptions& options) const;
  /// Likewise, if the deepest statement has long strides, and the loop with its shortest can be
  /// innermost instead.
  std::optional<AffineSchedule> scheduleByStride() const;
  /// Takes the steps that recovery finds.
  bool moveTo(const AffineSchedule& target) const;

  /// Inside the tiles, splits loops from as far out as is legal, but for the `kept` outermost of
  /// those. Then orders the loops by stride.
  void separate(int64_t kept = 0) const;

 private:
  Draft& draft_;
  size_t root_;
  Band band_;
  size_t following_;  ///< How many statements come after the nest.
};

// Each of these returns false if it cannot do its part, and may leave the draft half done.

/// Tiles the scheduler's outermost band, and runs the tiles in wavefronts.
bool sketchSkewedTiles(const Nest& nest, FusionPolicy fusion);

/// For a factorisation or a triangular product: tiles the loop of a product's terms, outermost, and
/// peels what lies off the diagonal, which is a plain product.
bool sketchDiagonal(const Nest& nest);
/// Of the loop that holds the `diagonal` statement inside such a tile, what reaches beyond the tile
/// follows it as panels. Their rows are independent, so threads meet once and not at each pivot.
bool separatePanels(const Nest& nest, const std::string& diagonal, int64_t size);
/// The statements that could be blocked if they had their loops to themselves.
StatementList productsIn(const Nest& nest);

/// For an update in place that reads a row or a column which it also writes: peels that, so that
/// the parts on either side of it have no dependence.
bool sketchPivots(const Nest& nest);

}  // namespace lw
