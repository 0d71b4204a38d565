#pragma once

#include <optional>
#include <vector>

#include "frontend/directive.h"
#include "frontend/marked_source.h"

namespace lw {

/// A region, as the walk through a program finds it.
struct FoundRegion {
  MarkedRegion region;
  TokenRange tokens;
  size_t body = 0;  ///< Numbers the function, or the instantiation, that it lies in.
};

/// Whether `next` could gain from being one region with the adjacent ones before it.
bool mayJoin(const std::vector<const MarkedRegion*>& earlier, const MarkedRegion& next);

/// Whether all its loops have constant bounds, and are so short that a guard would cost more.
bool isTiny(const Region& region);

/// The regions in source order, each with its parent. A template's pattern is kept only where
/// nothing instantiates it.
std::vector<MarkedRegion> arrange(std::vector<FoundRegion> found);

}  // namespace lw
