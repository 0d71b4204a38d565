#pragma once

#include <optional>
#include <random>
#include <string>
#include <vector>

#include "analysis/extents.h"
#include "plan/band.h"
#include "plan/space.h"

namespace lw {

/// A script being written. It is legal after every change, so a sketch may try anything.
class Draft {
 public:
  /// With a seed, every knob is set at random and `decisions` are not read.
  Draft(const Space& space, const Decisions& decisions, std::optional<uint64_t> seed);

  /// It is settled, so a step that reorders or peels statements changes their numbers.
  const Schedule& schedule() const { return point_.schedule; }
  const Model& model() const { return *point_.schedule.model; }
  const Target& target() const { return space_->conditions.target; }
  int threads() const { return space_->conditions.threads; }
  bool isRandom() const { return random_.has_value(); }
  bool isEmpty() const { return point_.script.empty(); }

  /// Takes all the steps if the result is legal, and otherwise none.
  bool attempt(const Script& steps);

  /// The schedule in the terms that steps change it in.
  const Schedule& unsettled() const { return unsettled_ ? *unsettled_ : point_.schedule; }

  /// Whether attempt() would take them.
  bool allows(const Script& steps) const;
  /// Records that a plan was given up because it took too long to work out.
  void noteQuota() { point_.isCutShort = true; }

  /// The value of a band's knob: that of the decisions, or else the option nearest to `seed`.
  int64_t choose(const Band& band, const std::string& knob, std::vector<int64_t> options,
                 int64_t seed);
  bool chooseWhether(const Band& band, const std::string& knob, bool seed);

  /// The number of values that the loop takes over the whole region, at the sizes planned for.
  int64_t extentOf(const Band& band, const std::string& loop) const;
  /// Whether that is more than a guess.
  bool knowsExtent(const Band& band, const std::string& loop) const;
  /// Whether threads are to be used, no loop around the band has taken them, and it has room for
  /// them.
  bool mayFork(const Band& band) const;
  /// The length of a loop of the band, if it is inside a tile already.
  std::optional<int64_t> tileOf(const Band& band, const std::string& loop) const;
  /// Likewise if its bounds keep a constant distance, as they do once a tile is skewed or peeled.
  std::optional<int64_t> spanOf(const Band& band, const std::string& loop) const;

  /// Whether the loop counts tiles, or lies inside one.
  bool isTiled(const Band& band, const std::string& loop) const;

  Point finish() && { return std::move(point_); }

 private:
  struct Outcome {
    std::optional<Schedule> unsettled;
    Schedule settled;
  };
  /// Throws Refusal past isl's quota; a simpler plan may still pass.
  std::optional<Outcome> after(const Script& steps) const;
  Extent measure(const Band& band, const std::string& loop) const;

  const Space* space_;
  const Decisions* decisions_;
  std::optional<std::mt19937_64> random_;
  Point point_;
  std::optional<Schedule> unsettled_;  ///< What the next step applies to, if not schedule().
};

/// The name that `tile` gives to the loop over tiles of that size.
std::string tiles(const std::string& loop, int64_t size);

}  // namespace lw
