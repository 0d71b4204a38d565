#pragma once

#include <map>

#include "recover/row_steps.h"

namespace lw {

/// Finds few steps from one statement's matrix to another of its size, and remembers them.
class RowSearch {
 public:
  /// At most one is an interchange, which comes first.
  const RowSteps& between(const RowMatrix& from, const RowMatrix& to);
  /// How many matrices it has looked at.
  size_t effort() const { return effort_; }

 private:
  std::map<std::pair<RowMatrix, RowMatrix>, RowSteps> known_;
  size_t effort_ = 0;
};

}  // namespace lw
