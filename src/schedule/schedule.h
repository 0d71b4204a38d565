#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "analysis/model.h"

namespace lw {

enum class Mapping { Sequential, Parallel, Vector, Unrolled };

/// A subexpression of a statement, copied at the start of each iteration of a loop.
struct Pack {
  size_t statement = 0;
  Expr value;
};

/// A loop, or a statement at a leaf. For each statement below it, a loop's variable is
/// floor(row / tile).
struct Node {
  std::optional<size_t> statement;
  std::vector<Node> children;

  std::string name;               ///< Differs from that of every loop around it.
  std::map<size_t, Affine> rows;  ///< By statement: over its iterators, parameters and quotients.
  int64_t tile = 1;

  Mapping mapping = Mapping::Sequential;
  bool dynamic = false;    ///< A parallel loop hands out iterations one at a time.
  bool streaming = false;  ///< A vector loop's data comes from memory, and goes back there.
  bool collapsed = false;  ///< Runs as one loop with its parent.
  int unrollFactor = 1;    ///< Of a sequential loop.
  std::vector<Pack> packs;
  std::vector<std::string> accumulators;  ///< Buffers kept in registers across this loop.

  /// The iterator that the loop runs along, in a schedule that is settled (schedule/settle.h).
  const std::string& iteratorOf(size_t s) const { return rows.at(s).terms.begin()->first; }
  bool isLoop() const { return !statement; }
  bool isThreaded() const { return mapping == Mapping::Parallel || collapsed; }
  /// A point loop has a constant length and is written out in full.
  bool isPoint() const { return mapping == Mapping::Vector || mapping == Mapping::Unrolled; }
};

/// floor(dividend / divisor)
struct Quotient {
  Affine dividend;
  int64_t divisor = 1;
};
/// By the names that stand for them in rows; see schedule/quotients.h.
using Quotients = std::map<std::string, Quotient>;

/// An order of execution for a model's statement instances.
struct Schedule {
  std::shared_ptr<const Model> model;
  std::vector<Node> roots;
  std::set<std::string> expanded;  ///< Temporaries that may take more than a register.
  Quotients quotients;
  /// The model that `model` was made from by settling, if it was. They list the same dependences.
  std::shared_ptr<const Model> original;
};

using Path = std::vector<const Node*>;

/// The order in which the loops were written.
Schedule sourceOrder(std::shared_ptr<const Model> model);

/// The loops around a statement, outermost first.
Path loopsAround(const Schedule& schedule, size_t statement);
std::vector<Node*> loopsToChange(Schedule& schedule, size_t statement);
/// The statements at or below a node, in order.
std::vector<size_t> statementsIn(const Node& node);
/// All the statements, in the order of the tree.
std::vector<size_t> statementsIn(const Schedule& schedule);
/// The innermost loop before `path[depth]` that cuts the same row into tiles, if any.
const Node* tileAround(const Path& path, size_t depth);
/// The most iterations that `path[depth]` can have, if a tile bounds them.
std::optional<int64_t> tileLength(const Path& path, size_t depth);
/// A statement's iterators in terms of the names of the loops around it.
Substitution iteratorsFromLoops(const Schedule& schedule, size_t statement);

/// Where `path[depth]` starts inside the tile around it, in terms of that tile's loop.
Affine tileOrigin(const Path& path, size_t depth);
/// What ties the variable of each tile loop in `path` to a statement's iterators, in loop names.
Constraints tileConstraints(const Schedule& schedule, size_t statement, const Path& path);

/// Visits every loop, outer ones first. The path ends in the loop itself.
void forEachLoop(const Schedule& schedule, const std::function<void(const Path&)>& visit);
/// Whether the loop's only child is a loop.
bool holdsOneLoop(const Node& loop);
/// Whether tiling made the loop, whatever was done to it since.
bool countsTiles(const Node& loop);
/// Whether all of the loop's children are statements.
bool isInnermost(const Node& loop);

/// The loop tree with its statements, indented.
std::string toString(const Schedule& schedule);

}  // namespace lw
