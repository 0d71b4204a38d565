#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "codegen/block.h"

namespace lw {

/// How a tile runs whole although some of its targets lie outside the domain.
struct Padding {
  Constraints needed;  ///< What each of its points must still meet.
  Constraints edge;
  std::vector<std::pair<Expr, Expr>> standIns;
};

/// `bulk` is what each point must meet without it. `context` holds before the carriers.
std::optional<Padding> paddingOf(const TileBlock& block, const Constraints& bulk,
                                 const Constraints& context, const Program& program);

}  // namespace lw
