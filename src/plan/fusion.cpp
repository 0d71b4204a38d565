#include <algorithm>

#include "plan/sketches.h"

namespace lw {
namespace {

/// Whether the two loops run along the same dimension of an array that both stream through.
bool walkTogether(const Band& a, const Band& b) {
  for (const Band::Use& x : a.accesses) {
    for (const Band::Use& y : b.accesses) {
      if (x.expr.name != y.expr.name || !a.isStreamed(x) || !b.isStreamed(y)) continue;
      for (size_t d = 0; d < x.expr.operands.size(); ++d)
        if (x.expr[d].index.uses(a.loops[0]) && y.expr[d].index.uses(b.loops[0])) return true;
    }
  }
  return false;
}

/// Two sums into one array cannot both stay in registers.
bool sumIntoOneArray(const Band& a, const Band& b) {
  return std::ranges::any_of(a.statements, [&](size_t first) {
    return std::ranges::any_of(b.statements, [&](size_t second) {
      const Statement &x = a.model->statements[first], &y = a.model->statements[second];
      return x.reduction && y.reduction && x.target.name == y.target.name;
    });
  });
}

size_t depthOf(const Band& band) {
  size_t depth = 0;
  for (const size_t s : band.statements)
    depth = std::max(depth, band.model->statements[s].iterators.size());
  return depth;
}

/// Tries to fuse the loop around `statement` at `depth` with the one before it.
bool fuseWithPrevious(Draft& draft, size_t statement, size_t depth) {
  Path first = loopsAround(draft.schedule(), statement - 1);
  Path second = loopsAround(draft.schedule(), statement);
  if (depth >= first.size() || depth >= second.size()) return false;
  first.resize(depth + 1);
  second.resize(depth + 1);
  const Band a = bandAt(draft.schedule(), first), b = bandAt(draft.schedule(), second);
  // A pass that is one loop shallower than its neighbour costs too little to be worth fusing.
  const bool pays = walkTogether(a, b) && !sumIntoOneArray(a, b) && depthOf(a) == depthOf(b) &&
                    !suitsBlocking(a) && !suitsBlocking(b);
  if (!pays && !draft.isRandom()) return false;
  return draft.chooseWhether(b, "fuse_" + b.loops[0], pays) &&
         draft.attempt({a.step("fuse", {a.loops[0]})});
}

/// Where a fused loop holds several inner loops, each takes a few of its iterations at a time.
void jam(Draft& draft, const Band& band) {
  const std::string& loop = band.loops.back();
  const int64_t rows = draft.choose(band, "rows", {1, 2, 3, 4, 6, 8}, 4);
  if (rows == 1) return;
  Script steps = {band.step("tile", {loop, std::to_string(rows)})};
  const Path path = loopsAround(draft.schedule(), band.statements.front());
  const std::vector<Node>& children = (*std::ranges::find(path, loop, &Node::name))->children;
  for (size_t c = 1; c < children.size(); ++c)
    steps.push_back(
        {"distribute", {draft.model().statements[statementsIn(children[c]).front()].name, loop}});
  draft.attempt(steps);
}

}  // namespace

void fuseStreams(Draft& draft) {
  std::set<size_t> fused;
  for (size_t s = 1; s < draft.model().statements.size(); ++s) {
    size_t depth = std::ranges::count_if(loopsAround(draft.schedule(), s),
                                         [&](auto* loop) { return loop->rows.contains(s - 1); });
    while (fuseWithPrevious(draft, s, depth++)) fused.insert(s);
  }
  for (const Band& band : bandsOf(draft.schedule()))
    if (!band.isLeaf &&
        std::ranges::any_of(band.statements, [&](size_t s) { return fused.contains(s); }))
      jam(draft, band);
}

}  // namespace lw
