#pragma once

#include <optional>
#include <vector>

#include "schedule/schedule.h"

// A run of a nest at a small size, with its control flow removed: the graph that SLP works on.

namespace lw {

/// A place in memory. Only the elements of one row are neighbours.
struct TracedElement {
  size_t row = 0;
  int64_t column = 0;

  auto operator<=>(const TracedElement&) const = default;
};

/// An edge of the graph, or a load at its rim.
struct TracedRead {
  size_t element = 0;
  std::optional<size_t> producer;  ///< The instance that wrote the value, if one did.
};

/// Stands for the operations of its statement. Those of two instances are isomorphic if the
/// statement is the same.
struct TracedInstance {
  size_t statement = 0;
  std::vector<int64_t> iterators;
  size_t target = 0;              ///< An element.
  std::vector<TracedRead> reads;  ///< As readsOf() lists them.
};

struct SlpTrace {
  int64_t size = 0;  ///< The most iterations of a loop.
  std::vector<TracedElement> elements;
  std::vector<TracedInstance> instances;  ///< In the order in which they run.
};

/// Runs at most the first `size` iterations of each loop, with smallSizes(); fewer if the trace
/// would be too long. It is empty if two are still too many. Every guard counts as true.
SlpTrace traceSmallRun(const Schedule& schedule, int64_t size);

}  // namespace lw
