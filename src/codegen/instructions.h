#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "codegen/vector_helpers.h"

// The ways in which particular processors, compilers and libraries do what vector_helpers.h lists.
// Each function returns the best first, and none if the shape fits no instruction.

namespace lw {

/// A macro's body, for where the preprocessor finds `condition` true.
struct Way {
  std::string condition, body;
  std::string declarations;
};
using Ways = std::vector<Way>;

Ways waysToTestAny(Shape mask);
Ways waysToHide(Shape mask);
Ways waysToSeal(Shape shape);
Ways waysToMerge(Shape shape);
Ways waysToLoadIf(Shape shape);
Ways waysToStoreIf(Shape shape);
Ways waysToBypassCaches(Shape shape);
/// `mask` is the text of one.
Ways waysToGather(Shape shape, Type offset, const std::string& mask);
Ways waysToConvert(Shape from, Type to);
/// `which` is "min" or "max".
Ways waysToChoose(Shape shape, std::string_view which);
/// `function` is the name for doubles. `otherwise` does the same lane by lane.
Ways waysToCall(Shape shape, const std::string& function, const std::string& otherwise);

}  // namespace lw
