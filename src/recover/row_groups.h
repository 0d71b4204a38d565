#pragma once

#include <vector>

#include "recover/row_search.h"

// One step can change many statements. These find the steps that statements have in common.

namespace lw {

/// What a statement must undergo, or all the statements that must undergo the same.
struct RowChange {
  RowMatrix from, to;
  RowSteps steps;
};

struct GroupedStep {
  RowStep step;
  std::vector<size_t> changes;  ///< Those that it is a part of.
};

/// A primitive at a time: takes each step once for all the changes that are ready for it.
std::vector<GroupedStep> groupByPrimitive(const std::vector<RowChange>& changes);

/// Also looks for other ways of making each change, with more in common.
std::vector<GroupedStep> groupBySearch(const std::vector<RowChange>& changes, RowSearch& search);

}  // namespace lw
