#pragma once

#include <string>
#include <vector>

#include "driver/obstacles.h"
#include "schedule/schedule.h"
#include "support/toolchain.h"

namespace lw {

/// What a schedule does with the statements of one innermost loop.
struct NestVerdict {
  std::vector<int> lines;
  std::vector<std::string> done;  ///< Such as "threads over i".
  std::vector<Obstacle> obstacles;
};

/// `schedule` is what a script has made of `normalForm`, or that form itself.
std::vector<NestVerdict> verdictsOn(const Schedule& schedule, const Schedule& normalForm,
                                    const Toolchain& toolchain, const UserTerms& terms);

/// Such as "lines 4 to 9".
std::string linesText(const std::vector<int>& lines);

}  // namespace lw
