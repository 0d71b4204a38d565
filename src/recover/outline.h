#pragma once

#include <vector>

#include "schedule/schedule.h"
#include "schedule/script.h"

namespace lw {

/// The β part of a schedule: its loop tree, with no thought for what the loops count.
struct Outline {
  std::vector<size_t> order;  ///< Of the statements.
  /// At `p`, how many loops `order[p - 1]` and `order[p]` share. It has a 0 at either end.
  std::vector<size_t> shared;

  bool operator==(const Outline&) const = default;
};

/// A schedule as recovery sees it.
struct AlphaBeta {
  std::vector<std::vector<Affine>> rows;  ///< By statement, the counter of each loop around it.
  Outline outline;

  bool operator==(const AlphaBeta&) const = default;
};

/// Adds the quotients that its rows name.
AlphaBeta alphaBetaOf(const Schedule& schedule, Quotients& quotients);

/// By statement, its place in `order`.
std::vector<size_t> placesIn(const std::vector<size_t>& order);

/// Such as `{S0,S2}`.
std::string listOf(const Model& model, const std::vector<size_t>& statements);
/// How a step names the loop at `depth`, which counts from 0, before its name is known.
inline std::string depthWord(size_t depth) { return std::to_string(depth + 1); }

inline void append(Script& script, const Script& more) {
  script.insert(script.end(), more.begin(), more.end());
}

}  // namespace lw
