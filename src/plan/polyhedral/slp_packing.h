#pragma once

#include <vector>

#include "plan/polyhedral/slp_nodes.h"

namespace lw {

/// How one statement's instances are packed.
struct SlpPacking {
  std::vector<SlpPack> packs;  ///< Each instance is in one.
  int64_t nodes = 0;
};

/// Packs the statements in turn, each with the fewest nodes given those before it. The instances in
/// a pack are independent. `lanes` and the result are by statement.
///
/// With `weighsLocality` see SlpNodeCounter; also, a sum may be spread over lanes, which is how a
/// product of rows stays contiguous, and a pack that costs more than its scalars is given up.
std::vector<SlpPacking> packTrace(const Model& model, const SlpTrace& trace,
                                  const std::vector<int64_t>& lanes, bool weighsLocality);

}  // namespace lw
