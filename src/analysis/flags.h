#pragma once

#include "analysis/model.h"

namespace lw {

/// Makes a reduction by `&` or `|` of a statement that gathers truth values with `&&` or `||`, and
/// returns whether it did. The model then assumes that a scalar target starts as 0 or 1.
bool findFlag(Model& model, Statement& statement);

}  // namespace lw
