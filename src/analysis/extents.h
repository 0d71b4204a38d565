#pragma once

#include <string>

#include "analysis/model.h"

namespace lw {

/// About how many values an iterator takes. For planning only.
struct Extent {
  int64_t values = 1;   ///< At least one.
  bool isKnown = true;  ///< If not, a parameter with no size was taken to be large.
};

Extent estimateExtent(const Statement& statement, const std::string& iterator, const Sizes& sizes);

}  // namespace lw
