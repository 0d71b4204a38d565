#pragma once

#include <vector>

namespace lw {

/// Shares out seconds in proportion to hotness. A share too small to search with, or for a
/// negligible part of the time, goes to the others; the hottest always gets one.
std::vector<double> shareBudget(double seconds, const std::vector<double>& hotness);

}  // namespace lw
