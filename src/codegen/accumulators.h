#pragma once

#include <map>
#include <string_view>
#include <vector>

#include "codegen/tile.h"

namespace lw {

/// The registers in which a tile's targets stay while its carriers run.
class Accumulators {
 public:
  explicit Accumulators(Tile& tile);

  bool isEmpty() const { return accumulators_.empty(); }
  size_t count() const { return accumulators_.size(); }
  /// Whether each starts from an identity, and so needs nothing of its target until the end.
  bool areReductions() const;
  bool moveAlong(const Item& point) const;
  /// Null if the action has none.
  const Expr* registerOf(const Action& action, size_t copy) const;

  /// `allRun` promises that, guards aside, each will have been updated by the time it is stored.
  void load(const Constraints& context, bool allRun);
  void store(const Constraints& context, bool allRun);

 private:
  /// An element of a target, or a vector of them, and the registers that hold it: several where the
  /// lanes hold partial results.
  struct Accumulator {
    const Action* action;
    size_t copy;
    Expr element;
    std::vector<Expr> registers;
  };

  struct Scratch {
    std::vector<const Item*> points;  ///< Those along which the target moves.
    Expr element;
  };

  void addRegisters(const Action& action);
  bool isWorthPrefetching(const Expr& element) const;
  void storeInsideEdge(const Scratch& scratch, const Constraints& context);
  void storeWhereChanged(const Accumulator& accumulator);
  Expr resultOf(const Accumulator& accumulator);
  Scratch declareScratch(std::string_view initialiser);

  Tile& tile_;
  std::vector<Accumulator> accumulators_;
  std::map<const Action*, std::vector<Expr>> registers_;  ///< By copy.
  size_t registerCount_ = 0;
};

}  // namespace lw
