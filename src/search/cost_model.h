#pragma once

#include "plan/space.h"

namespace lw {

/// An analytic guess at one call's time. Good for ranking the schedules of one region.
double estimateSeconds(const Schedule& schedule, const Conditions& conditions);

/// For each statement by name, the part of that time which its outermost loop takes.
std::map<std::string, double> estimateShares(const Schedule& schedule,
                                             const Conditions& conditions);

/// The decisions of a build with no trials.
Decisions modelChoice(const Space& space);

}  // namespace lw
