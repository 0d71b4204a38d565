#pragma once

#include <vector>

#include "plan/polyhedral/slp_packing.h"

namespace lw {

/// By statement, the first statement of its group. Packed statements go together if their packs
/// hold the same elements in neighbouring lanes, so that one vector serves both, unless one is a
/// stencil over what another wrote. Those with no pack go together too, where they hold up no
/// vector loop; so do the users of a temporary that is not expanded.
std::vector<int> groupByVectors(const Schedule& start, const SlpTrace& trace,
                                const std::vector<SlpPacking>& packings);

}  // namespace lw
