#pragma once

#include <set>
#include <string>
#include <vector>

#include "codegen/block.h"
#include "codegen/plain_loops.h"
#include "codegen/vector_text.h"

namespace lw {

/// One copy of an action.
struct Update {
  std::vector<Expr> conditions;
  Expr target, value;
  bool isReduction = false;
};

/// What the parts that write one block share.
struct Tile {
  Tile(const TileBlock& block, const Program& program, const Target& target,
       const PlainLoops& plain);

  /// An action's expression in one copy of the body.
  Expr inCopy(const Expr& expr, size_t copy) const { return placed(expr, copies[copy]); }
  Expr placed(const Expr& expr, const Substitution& points) const;
  /// From one copy to the next.
  int stepAlong(const Item& point) const;
  /// Opens a loop for each of the points that has several copies. Returns their values in there.
  Substitution openLoopsOver(const std::vector<const Item*>& points) const;
  /// The copies that are still to be written out inside such loops.
  std::vector<size_t> copiesWithin(const Substitution& rolled) const;

  const TileBlock& block;
  const Program& program;
  const PlainLoops& plain;
  Code& code;
  ScalarText text;
  VectorText vector;
  bool hasMasks;  ///< Whether it has lanes, and instructions that load and store some of them.
  /// The temporaries that live within one tile. Declared there, they need never reach memory.
  std::set<std::string> locals;
  /// Elements of locals that hold one of two formulas, and the Selects that say so to subscripts.
  std::vector<std::pair<Expr, Expr>> choices;
  std::vector<Substitution> copies = {{}};  ///< The points' values in each copy of the body.
};

/// The constraints as conditions of an update.
std::vector<Expr> testsOf(const Constraints& constraints);

}  // namespace lw
