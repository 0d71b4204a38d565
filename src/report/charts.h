#pragma once

#include <string>

#include "store/tuning_log.h"

// Each returns an SVG element, or nothing if the log lacks what it needs.

namespace lw {

/// Each trial's time against when it ran, and the best so far.
std::string printSearchCurve(const SearchLog& search);

/// The speed before and after, under the machine's limits of arithmetic and bandwidth.
std::string printRoofline(const SearchLog& search);

}  // namespace lw
