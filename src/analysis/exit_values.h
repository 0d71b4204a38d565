#pragma once

#include <vector>

#include "analysis/integer_reader.h"

namespace lw {

/// A loop whose counter the program reads after the region.
struct CounterExit {
  Expr counter;
  Scope outside;
  Expr value;  ///< Over the iterators of `outside`.
};

/// Sets Model::exitValues: each counter ends as the last loop to run left it, or as it was if none
/// ran. `exits` are in source order.
void defineExitValues(Model& model, const std::vector<CounterExit>& exits);

}  // namespace lw
