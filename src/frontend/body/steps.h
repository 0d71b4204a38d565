#pragma once

#include <optional>
#include <vector>

#include "frontend/body/walk.h"

namespace lw {

/// `variable += amount`, modulo the size of the variable's type: the only store to that variable in
/// a loop, made in every turn that another follows.
struct Increment {
  Expr variable;
  Expr amount;         ///< An I64.
  bool wraps = false;  ///< The sum is unsigned.
  Block* block = nullptr;
  size_t index = 0;

  bool isConstant() const { return amount.op == Op::Constant && amount.bits != 0; }
  /// The variable's value after so many steps from `start`.
  Expr after(const Expr& turns, const Expr& start) const;
};

/// Last first.
std::vector<Increment> stepsOf(For& loop);

/// Replaces the variable in all of the loop but its step, given the value that it has as a turn
/// begins, and once it has been stepped.
void replaceStepped(For& loop, const Increment& step, const Expr& before, const Expr& after);

bool mentions(Stretch stretch, const Expr& variable);
int countStores(Stretch stretch, const Expr& variable);
inline Block::iterator positionIn(Block& block, size_t index) {
  return block.begin() + static_cast<std::ptrdiff_t>(index);
}

/// The assignment that gives a variable its value before block[index], if it could be moved there.
std::optional<size_t> initialisationOf(Block& block, size_t index, const Expr& variable);

/// Has the new variable `start` hold the value that `variable` has before block[index], and keeps
/// `index` pointing to that statement.
void keepStart(Block& block, size_t& index, const Expr& variable, const Expr& start);

}  // namespace lw
