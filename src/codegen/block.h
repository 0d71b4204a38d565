#pragma once

#include <optional>
#include <vector>

#include "codegen/loop_bounds.h"
#include "codegen/program.h"

namespace lw {

/// A register tile, with the loops that repeat it while its accumulators stay in registers.
struct TileBlock {
  struct Carrier {
    const Item* loop;
    Range range;
  };
  std::vector<Carrier> carriers;    ///< Outermost first; there may be none.
  std::vector<const Item*> points;  ///< The loops that are written out.
  std::vector<const Action*> actions;

  /// Holds at each point of each tile.
  Constraints known;
  /// Where this holds, the tile is computed whole. It names no carrier but the first.
  Constraints whole;
  /// Constraints on the points that `whole` leaves out. What is computed past them comes from the
  /// padding of packs and from `standIns`, and is never stored. Empty unless there is one action.
  Constraints edge;
  /// Loads, and what replaces each in every tile: past the edge it reads the nearest row inside.
  std::vector<std::pair<Expr, Expr>> standIns;

  /// What is left to test of an action's domain, in a whole tile or in any; nothing if it never
  /// runs.
  std::optional<Constraints> conditionsOf(const Action& action, bool inWholeTile) const;

  /// Whether the value of some action loads from that array.
  bool reads(const std::string& array) const;

  /// Those of the constraints that some point of the tile may fail, at the point that fails first.
  Constraints atWorstPoint(const Constraints& constraints, const Constraints& context) const;
};

/// Plain loops that run the action at each point of a tile that is in its domain.
Item nestOver(const std::vector<const Item*>& points, Action action);

/// A loop over vector loops of that length, which does what the one vector loop does.
Item inShorterVectors(const Item& vector, int64_t length);

/// The block that starts at this loop, if one does.
std::optional<TileBlock> blockAt(const Item& loop, const Constraints& context,
                                 const Program& program);

}  // namespace lw
