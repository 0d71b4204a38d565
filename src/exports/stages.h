#pragma once

#include <string>
#include <vector>

#include "analysis/sets.h"
#include "exports/obstacles.h"
#include "schedule/schedule.h"

// MLIR, Halide and TVM start each statement in a nest of its own, and can tile, permute and join
// those nests. So they are given what a script comes to, and not its steps one by one.

namespace lw {

/// One of the loops around a statement.
struct StageLoop {
  size_t iterator = 0;
  int64_t tile = 1;
  const Node* node = nullptr;
};

class Stages {
 public:
  /// `mappings` are the primitives that the tool has, beside those that tile, permute, split and
  /// fuse.
  Stages(const Schedule& source, const Script& script, const Names& mappings,
         ExportObstacles& obstacles);
  Stages(const Stages&) = delete;
  Stages& operator=(const Stages&) = delete;

  const Schedule& schedule() const { return schedule_; }
  const Statement& statement(size_t s) const { return schedule_.model->statements[s]; }
  const std::vector<StageLoop>& loopsOf(size_t s) const { return loops_[s]; }

  /// The sizes of an iterator's tiles, the largest first. Each divides the one before.
  std::vector<int64_t> tilesOf(size_t s, size_t iterator) const;
  /// Whether its loops are in another order than that which splitting them leaves.
  bool isPermuted(size_t s) const;
  /// An identifier, such as `S1_i` or `S1_i_by32`.
  std::string nameOf(size_t s, size_t iterator, int64_t tile = 1) const;
  Names namesOfLoops(size_t s) const;
  Names namesOfIterators(size_t s) const;

 private:
  void addLoops(size_t s, ExportObstacles& obstacles);

  Schedule schedule_;
  std::vector<std::vector<StageLoop>> loops_;
};

/// Python's text for unpacking a list into these names.
std::string unpacking(const Names& names);

}  // namespace lw
