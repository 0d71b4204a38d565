#pragma once

#include "ir/region.h"

// When a condition may be tested again for each statement under it, with no flag to hold its value.

namespace lw {

/// The arms are a few assignments to variables that `condition` does not read.
bool outlastsArms(const Expr& condition, const If& branch);

/// It reads only variables, and `body` changes them, but only as the last thing that it does.
bool changesOnlyAtEnd(const Expr& condition, const Block& body);

}  // namespace lw
