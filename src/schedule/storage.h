#pragma once

#include <optional>
#include <string>
#include <vector>

#include "schedule/schedule.h"

// What a schedule implies for the memory of temporaries and packs.

namespace lw {

/// The part of a temporary that is alive at one time.
struct Lifetime {
  /// Each element lives within one iteration of these. None is a point loop.
  Path loops;
  /// For each subscript, the innermost of `loops` that confines it to a tile; or null.
  std::vector<const Node*> confinedBy;
  std::vector<size_t> users;  ///< The statements that touch it.
};
Lifetime lifetimeOf(const Schedule& schedule, const std::string& temporary);

/// The loops that copy a pack, and the points that they copy.
struct PackShape {
  Path path;                   ///< All the loops around the pack's statement.
  std::vector<size_t> depths;  ///< Of those inside the pack's loop along which its value changes.
  Constraints uses;            ///< The statement's instances, in loop names.
  std::vector<std::string> repeats;  ///< The names in `uses` along which the value stays the same.
};
/// `depth` is that of the loop that holds the pack.
PackShape shapeOf(const Schedule& schedule, const Pack& pack, size_t depth);

}  // namespace lw
