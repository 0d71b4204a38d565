#pragma once

#include <string>
#include <vector>

#include "analysis/model.h"

namespace lw {

/// The range of each subscript over some of a buffer's accesses, in terms of the parameters.
struct Box {
  Expr isOccupied;
  std::vector<Expr> first, last;

  bool operator==(const Box&) const = default;
};

/// Boxes that together cover every access to the buffer, each as tight as it can be.
std::vector<Box> footprintOf(const Model& model, const std::string& buffer);

/// The box around a statement's iterators.
Box iterationBox(const Statement& statement);

}  // namespace lw
