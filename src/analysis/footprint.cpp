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

constexpr int64_t kFarAway = int64_t{1} << 61;

Box boxOf(const Stencil& stencil, const Constraints& domain, const Names& iterators) {
  Box box{isOccupied(domain, iterators)};
  for (size_t d = 0; d < stencil.least.size(); ++d) {
    box.first.push_back(minimum(stencil.least[d], domain, iterators));
    box.last.push_back(maximum(stencil.greatest[d], domain, iterators));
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
      Box box = boxOf(entry.second, statement.domain, statement.iterators);
      if (std::ranges::count(boxes, box) == 0) boxes.push_back(std::move(box));
    }
  }
  return boxes;
}

Box boxAround(const std::vector<Affine>& subscripts, const Constraints& domain,
              const Names& iterators) {
  return boxOf({subscripts, subscripts}, domain, iterators);
}

Box hullOf(const std::vector<Box>& boxes) {
  std::vector<Expr> tests;
  for (const Box& box : boxes)
    if (std::ranges::count(tests, box.isOccupied) == 0) tests.push_back(box.isOccupied);
  const auto extreme = [&](Op op, std::vector<Expr> Box::* side, size_t d, int64_t ifEmpty) {
    const auto agrees = [&](const Box& box) { return (box.*side)[d] == (boxes[0].*side)[d]; };
    if (std::ranges::all_of(boxes, agrees)) return (boxes[0].*side)[d];
    std::vector<Expr> ends;
    for (const Box& box : boxes) {
      Expr end = (box.*side)[d];
      if (tests.size() > 1) end = make(Op::Select, {box.isOccupied, end, indexOf(ifEmpty)});
      if (std::ranges::count(ends, end) == 0) ends.push_back(std::move(end));
    }
    return chain(op, ends);
  };
  Box hull{chain(Op::Or, tests)};
  for (size_t d = 0; d < boxes[0].first.size(); ++d) {
    hull.first.push_back(extreme(Op::Min, &Box::first, d, kFarAway));
    hull.last.push_back(extreme(Op::Max, &Box::last, d, -kFarAway));
  }
  return hull;
}

Expr countFrom(const Expr& first, const Expr& last) {
  if (first.op == Op::Index && last.op == Op::Index) return indexOf(last.index - first.index + 1);
  return make(Op::Add,
              {first == indexOf(0) ? last : make(Op::Subtract, {last, first}), indexOf(1)});
}

Expr extentOf(const Box& box, size_t dimension) {
  return make(Op::Select,
              {box.isOccupied, countFrom(box.first[dimension], box.last[dimension]), indexOf(0)});
}

Box iterationBox(const Statement& statement) {
  std::vector<Affine> iterators(statement.iterators.size());
  std::ranges::transform(statement.iterators, iterators.begin(), Affine::of);
  return boxAround(iterators, statement.domain, statement.iterators);
}

}  // namespace lw
