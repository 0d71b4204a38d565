#pragma once

#include <set>
#include <string>

#include "ir/region.h"

namespace lw {

struct Privatised {
  /// Each stretch in which a scalar's value lives has a variable of its own, declared as deep as it
  /// can be, with a name that nothing else in the region has. Loop counters are left alone.
  Block body;
  /// Scalars that the body assigns only at the end of a stretch, from the variable that stands for
  /// them. Only the last such assignment matters.
  std::set<std::string> copiedOut;
  /// Variables of an OpenMP loop's body that may be read before they are set.
  std::set<std::string> persistent;
};

Privatised privatise(const Region& region);

/// Whether an assignment in `block` has the scalar as its target.
bool assigns(const Block& block, const std::string& name);

}  // namespace lw
