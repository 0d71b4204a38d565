#pragma once

#include "analysis/integer_reader.h"

namespace lw {

struct LoopReading {
  Scope inside;
  Expr exitValue;  ///< What the counter holds afterwards, over the outer iterators.
};

/// Reads a loop's header. Its iterator is the counter itself if that goes up by one, and the number
/// of the iteration otherwise. Throws Refusal unless the iterations are a convex set.
LoopReading readLoop(Model& model, const Scope& outside, const For& loop, int id, int line);

}  // namespace lw
