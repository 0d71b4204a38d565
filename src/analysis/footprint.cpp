#include "analysis/footprint.h"

#include <algorithm>
#include <map>

#include "analysis/sets.h"

namespace lw {
namespace {

/// The least and the greatest subscripts among accesses that differ only by constants.
struct Stencil {
  std::vector<Affine> least, greatest;
};

Box boxOf(const Statement& statement, const Stencil& stencil) {
  Box box{isOccupied(statement.domain, statement.iterators)};
  for (size_t d = 0; d < stencil.least.size(); ++d) {
    box.first.push_back(minimum(stencil.least[d], statement.domain, statement.iterators));
    box.last.push_back(maximum(stencil.greatest[d], statement.domain, statement.iterators));
  }
  return box;
}

}  // namespace

std::vector<Box> footprintOf(const Model& model, const std::string& buffer) {
  std::vector<Box> boxes;
  for (const Statement& statement : model.statements) {
    std::map<std::vector<Affine>, Stencil> stencils;
    for (const Expr& access : accessesOf(statement)) {
      if (access.name != buffer) continue;
      std::vector<Affine> subscripts, linearParts;
      for (const Expr& subscript : access.operands) {
        subscripts.push_back(subscript.index);
        linearParts.push_back(subscript.index - subscript.index.constant);
      }
      Stencil& stencil = stencils.try_emplace(linearParts, subscripts, subscripts).first->second;
      for (size_t d = 0; d < subscripts.size(); ++d) {
        stencil.least[d] = std::min(stencil.least[d], subscripts[d]);
        stencil.greatest[d] = std::max(stencil.greatest[d], subscripts[d]);
      }
    }
    for (const auto& entry : stencils) {
      Box box = boxOf(statement, entry.second);
      if (std::ranges::count(boxes, box) == 0) boxes.push_back(std::move(box));
    }
  }
  return boxes;
}

Box iterationBox(const Statement& statement) {
  std::vector<Affine> iterators(statement.iterators.size());
  std::ranges::transform(statement.iterators, iterators.begin(), Affine::of);
  return boxOf(statement, {iterators, iterators});
}

}  // namespace lw
