#pragma once

#include <set>
#include <string>

#include "frontend/body/bound_region.h"

// Passes over a body whose locals still have the Emitter's provisional names.

namespace lw {

/// Removes the incidental locals that nothing reads, and likewise the stores to `alsoUnwanted`.
void removeUnread(Block& body, const std::set<std::string>& alsoUnwanted = {});

/// Brings a region's body into the form that a person would have written: no needless temporary,
/// a counter for each loop that has one, and names that hide nothing.
void tidy(BoundRegion& bound);

/// `wanted`, or the like, as an identifier that is not taken and does not look like one of ours.
std::string firstFreeName(std::string wanted, const std::set<std::string>& taken);

}  // namespace lw
