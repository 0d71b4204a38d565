#pragma once

#include "analysis/integer_reader.h"

namespace lw {

struct LoopReading {
  Scope inside;
  Expr exitValue;  ///< What the counter holds afterwards, over the outer iterators.
};

/// Reads a loop's header, if its iterations are a convex set. Its iterator is the counter itself if
/// that goes up by one, and the number of the iteration otherwise.
std::optional<LoopReading> readLoop(Model& model, const Scope& outside, const For& loop, int id);

/// What a header says of its iterations, if `bound` stays the same; in the region's terms.
struct LoopCount {
  Expr bound;
  Expr enters;    ///< Whether there is any.
  Expr from, to;  ///< How far the counter may move is `to - from - gap`.
  int64_t gap = 0;
  Expr trips, last;  ///< I64. `last` is the counter's value in the last iteration.
};

/// For a loop that compares its counter with a bound, and cannot wrap around on the way to it.
std::optional<LoopCount> countIterations(const For& loop, bool signedWraps);

/// How far the counter may move, if that is affine although the ends are not.
std::optional<Affine> affineRoom(Model& model, const Scope& scope, const LoopCount& count);

/// The scope inside a loop whose iterator runs from 0 while `bound` is not negative.
Scope withLoop(Scope scope, const std::string& iterator, int id, const Affine& bound);

}  // namespace lw
