#pragma once

#include <string>
#include <vector>

#include "ir/region.h"

namespace lw {

/// The regions of a C text that needs no flags. Throws the Refusal of the first one refused, and
/// InputError if the text does not compile.
std::vector<Region> parseRegions(const std::string& text);

}  // namespace lw
