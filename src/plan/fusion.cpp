#include <algorithm>

#include "analysis/subscripts.h"
#include "plan/sketches.h"

namespace lw {
namespace {

constexpr size_t kManyPasses = 3;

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

/// Whether each iteration of the band's first loop has data of its own.
bool isBatch(const Band& band) {
  return std::ranges::all_of(band.accesses,
                             [&](const Band::Use& a) { return a.movesAlong(band.loops[0]); });
}

/// Whether they were one loop as written.
bool wereOne(const Model& model, const Node& a, const Node& b) {
  const auto sourceOf = [&](const Node& loop) {
    const size_t s = loop.rows.begin()->first;
    const std::vector<std::string>& iterators = model.statements[s].iterators;
    return model.statements[s]
        .loops[std::ranges::find(iterators, loop.iteratorOf(s)) - iterators.begin()];
  };
  return sourceOf(a) == sourceOf(b);
}

/// Whether some statement that was in the loop as written has three more loops inside it: a
/// problem large enough to be planned by itself.
bool isDeep(const Model& model, const Band& band, size_t depth) {
  const std::vector<int>& own = model.statements[band.statements.front()].loops;
  return std::ranges::any_of(model.statements, [&](const Statement& other) {
    return other.loops.size() >= depth + 4 && other.loops[depth] == own[depth];
  });
}

/// How many loops an OpenMP loop held directly, if the statement was in one at that depth and none
/// of them could be blocked. Apart, each would need a fork of its own.
size_t passesOfTeam(const Schedule& schedule, size_t statement, size_t depth) {
  const Model& model = *schedule.model;
  const int own = model.statements[statement].loops[depth];
  if (!model.sharedLoops.contains(own) || !model.sharedLoops.at(own).forks) return 0;
  std::set<int> passes;
  for (size_t s = 0; s < model.statements.size(); ++s) {
    const std::vector<int>& loops = model.statements[s].loops;
    if (loops.size() <= depth + 1 || loops[depth] != own) continue;
    if (suitsBlocking(bandOfStatement(schedule, s))) return 0;
    passes.insert(loops[depth + 1]);
  }
  return passes.size();
}

/// Puts such a loop back outside where ordering by stride moved it, short of innermost.
void restoreTeams(Draft& draft) {
  for (const Band& band : bandsOf(draft.schedule())) {
    const size_t s = band.statements.front();
    const std::string& team = draft.model().statements[s].iterators[0];
    if (loopsAround(draft.schedule(), s)[0]->name == band.loops[0] && team != band.loops[0] &&
        team != band.loops.back() && passesOfTeam(draft.schedule(), s, 0) >= kManyPasses)
      draft.attempt({band.step("interchange", {team, band.loops[0]})});
  }
}

/// A loop that could have threads or lanes should not lose them to its neighbour.
bool keepsParallelism(const Draft& draft, const Band& a, const Band& b) {
  const Step first = a.step("parallel", {a.loops[0]}), second = b.step("parallel", {b.loops[0]});
  return draft.allows({a.step("fuse", {a.loops[0]}), first}) ||
         !(draft.allows({first}) || draft.allows({second}));
}

/// Whether the first loops of both pick blocks of one array to write, as in a nest tiled by hand.
bool writeBlocksTogether(const Band& a, const Band& b) {
  const auto picksBlock = [](const Band& band, const Band::Use& use) {
    return use.isTarget && jumpsAlong(use.expr, band.loops[0]) &&
           use.isContiguous(band.loops.back());
  };
  return std::ranges::any_of(a.accesses, [&](const Band::Use& x) {
    return picksBlock(a, x) && std::ranges::any_of(b.accesses, [&](const Band::Use& y) {
             return picksBlock(b, y) && x.expr.name == y.expr.name;
           });
  });
}

/// Whether it writes only a part of each record, such as one member or every other element.
bool writesWithGaps(const Band& band) {
  return std::ranges::any_of(band.accesses, [&](const Band::Use& use) {
    return use.isTarget && !use.isTemporary && band.isStreamed(use) &&
           (!use.isUnitStride || use.stepAlong(band.loops.back()) > 1);
  });
}

enum class Fusion { None, OfStreams, OfBatches, OfBlocks };

/// Tries to fuse the loop around `statement` at `depth` with the one before it.
Fusion fuseWithPrevious(Draft& draft, size_t statement, size_t depth) {
  Path first = loopsAround(draft.schedule(), statement - 1);
  Path second = loopsAround(draft.schedule(), statement);
  if (depth >= first.size() || depth >= second.size()) return Fusion::None;
  // What lies in tiles was parted on purpose.
  if (countsTiles(*first[0]) || countsTiles(*second[0])) return Fusion::None;
  first.resize(depth + 1);
  second.resize(depth + 1);
  const Band a = bandAt(draft.schedule(), first), b = bandAt(draft.schedule(), second);
  const bool wasOne = wereOne(draft.model(), *first.back(), *second.back());
  const size_t passes = wasOne ? passesOfTeam(draft.schedule(), statement, depth) : 0;
  const bool areBatches =
      wasOne &&
      ((isDeep(draft.model(), a, depth) && isBatch(a) && isBatch(b)) || passes >= kManyPasses);
  const bool areBlocks = wasOne && writeBlocksTogether(a, b);
  // A pass that is one loop shallower than its neighbour costs too little to be worth fusing.
  const bool isAlike =
      depthOf(a) == depthOf(b) && !sumIntoOneArray(a, b) && !suitsBlocking(a) && !suitsBlocking(b);
  const bool isLight = wasOne && depthOf(a) == depth + 1 && hasVectorForm(a) == hasVectorForm(b);
  // But a thread should start the sums that it goes on with.
  const bool startsSums =
      passes == 1 && depthOf(a) == depth + 1 && b.accesses.front().expr == a.accesses.front().expr;
  // The parts of a record share their cache lines. They go together, and first.
  const bool sharesData =
      writesWithGaps(b) ? wasOne && (writesWithGaps(a) || walkTogether(a, b)) : walkTogether(a, b);
  const bool pays =
      (areBatches || areBlocks || startsSums || (isAlike && (isLight || sharesData))) &&
      keepsParallelism(draft, a, b);
  if ((!pays && !draft.isRandom()) || !draft.chooseWhether(b, "fuse_" + b.loops[0], pays) ||
      !draft.attempt({a.step("fuse", {a.loops[0]})}))
    return Fusion::None;
  return areBlocks ? Fusion::OfBlocks : areBatches ? Fusion::OfBatches : Fusion::OfStreams;
}

/// Where a fused loop holds several inner loops, each takes a few of its iterations at a time.
void jam(Draft& draft, const Band& band, Fusion fusion) {
  const auto gainsNothing = [&](size_t s) {
    return draft.model().statements[s].iterators.size() == 1 || sumsRowsOfUnknownLength(draft, s);
  };
  const auto isSum = [&](size_t s) { return draft.model().statements[s].reduction.has_value(); };
  const bool hasRoom =
      draft.target().vectorRegisters >= 32 && std::ranges::all_of(band.statements, isSum);
  const int64_t likely = std::ranges::all_of(band.statements, gainsNothing) ? 1 : hasRoom ? 8 : 4;
  const int64_t rows = fusion == Fusion::OfBlocks
                           ? chooseStrip(draft, band)
                           : draft.choose(band, "rows", {1, 2, 3, 4, 6, 8}, likely);
  separateInTiles(draft, band, rows);
}

}  // namespace

void separateInTiles(Draft& draft, const Band& band, int64_t rows) {
  if (rows == 1) return;
  const std::string& loop = band.loops.back();
  Script steps = {band.step("tile", {loop, std::to_string(rows)})};
  const Path path = loopsAround(draft.schedule(), band.statements.front());
  const std::vector<Node>& children = (*std::ranges::find(path, loop, &Node::name))->children;
  for (size_t c = 1; c < children.size(); ++c)
    steps.push_back(
        {"distribute", {draft.model().statements[statementsIn(children[c]).front()].name, loop}});
  draft.attempt(steps);
}

void fuseStreams(Draft& draft) {
  restoreTeams(draft);
  std::map<std::pair<size_t, size_t>, Fusion> fused;  // By statement, and the depth of its loop.
  for (size_t s = 1; s < draft.model().statements.size(); ++s) {
    size_t depth = std::ranges::count_if(loopsAround(draft.schedule(), s),
                                         [&](auto* loop) { return loop->rows.contains(s - 1); });
    for (Fusion fusion; (fusion = fuseWithPrevious(draft, s, depth)) != Fusion::None; ++depth)
      if (fusion != Fusion::OfBatches) fused[{s, depth}] = fusion;
  }
  for (const Band& band : bandsOf(draft.schedule())) {
    const Path path = loopsAround(draft.schedule(), band.statements.front());
    const size_t depth = std::ranges::find(path, band.loops.back(), &Node::name) - path.begin();
    const auto wasFused = [&](size_t s) { return fused.contains({s, depth}); };
    const auto s = std::ranges::find_if(band.statements, wasFused);
    if (!band.isLeaf && s != band.statements.end()) jam(draft, band, fused.at({*s, depth}));
  }
}

}  // namespace lw
