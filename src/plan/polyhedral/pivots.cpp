#include <algorithm>

#include "plan/polyhedral/nest.h"

namespace lw {
namespace {

/// The statement reads where `loop` has the value of `pivot`, a loop further out, and writes there.
struct Pivot {
  size_t depth = 0;
  std::string loop, pivot;

  auto operator<=>(const Pivot&) const = default;
};

std::set<Pivot> pivotsOf(const Schedule& schedule, size_t s) {
  const Band band = bandOfStatement(schedule, s);
  const auto depthOf = [&](const Expr& subscript) -> size_t {
    return std::ranges::find(band.loops, subscript,
                             [](auto& l) { return indexOf(Affine::of(l)); }) -
           band.loops.begin();
  };
  const Expr& target = band.accesses.front().expr;
  std::set<Pivot> pivots;
  for (const Band::Use& read : band.accesses) {
    for (size_t d = 0; read.expr.name == target.name && d < target.operands.size(); ++d) {
      Expr crossed = read.expr;
      crossed.operands[d] = target[d];
      const size_t inner = depthOf(target[d]), outer = depthOf(read.expr[d]);
      if (crossed == target && outer < inner && inner < band.loops.size())
        pivots.insert({inner, band.loops[inner], band.loops[outer]});
    }
  }
  return pivots;
}

}  // namespace

bool sketchPivots(const Nest& nest) {
  Draft& draft = nest.draft();
  const size_t before = nest.statements().size(), first = nest.deepest();
  const std::set<Pivot> pivots = pivotsOf(draft.schedule(), first);
  for (const auto& [depth, loop, pivot] : pivots) {
    Names pieces;
    for (size_t s = first; s <= first + nest.statements().size() - before; ++s)
      pieces.push_back(nest.nameOf(s));
    for (const std::string& piece : pieces)
      for (const char* side : {"<", ">"}) draft.attempt({{"peel", {piece, loop, side, pivot}}});
  }
  if (nest.statements().size() == before) return false;
  nest.separate();
  return true;
}

}  // namespace lw
