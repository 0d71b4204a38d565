#pragma once

#include <map>
#include <string>
#include <vector>

#include "ir/region.h"

namespace lw {

/// A region, and how the program around it supplies its arguments.
struct BoundRegion {
  Region region;
  std::vector<std::string> arguments;  ///< A C expression for each slot.
  std::string precondition;            ///< Under which the arguments may be evaluated; or empty.
  std::string threads;                 ///< How many the user asks for, in C; or empty.
  /// What each scalar and array is called in the source: "w.p" for `w->p[i]`.
  std::map<std::string, std::string> paths;

  /// The scalars and arrays that are the object at `path`, or members of it.
  std::vector<std::string> namesUnder(const std::string& path) const;
};

}  // namespace lw
