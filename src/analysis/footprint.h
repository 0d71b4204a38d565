#pragma once

#include <string>
#include <vector>

#include "analysis/model.h"
#include "analysis/subscripts.h"

namespace lw {

/// The range of each subscript over some of a buffer's accesses, in terms of the parameters.
struct Box {
  Expr isOccupied;
  std::vector<Expr> first, last;

  bool operator==(const Box&) const = default;
};

/// Boxes that together cover the accesses to the buffer, each as tight as it can be: those that do
/// not roam (see analysis/aliases.h), or else those that roam but have bounds.
std::vector<Box> footprintOf(const Model& model, const std::string& buffer, bool roaming = false);

/// The bounds of each subscript of a Load; nothing if one has none.
std::optional<std::vector<Span>> spansOf(const Expr& access);

/// The box around the points that `subscripts` take as `iterators` range over `domain`.
Box boxAround(const std::vector<Span>& subscripts, const Constraints& domain,
              const std::vector<std::string>& iterators);

/// The box around some boxes of one rank; there is at least one.
Box hullOf(const std::vector<Box>& boxes);

/// last - first + 1
Expr countFrom(const Expr& first, const Expr& last);

/// The number of values along one side; zero if the box is empty.
Expr extentOf(const Box& box, size_t dimension);

/// The box around a statement's iterators, over its likely domain.
Box iterationBox(const Statement& statement);

}  // namespace lw
