#include <algorithm>

#include "plan/lane_cost.h"
#include "plan/sketches.h"
#include "schedule/data_limits.h"
#include "schedule/primitives.h"

namespace lw {
namespace {

/// Lanes that have left a loop wait for the others, and are asked this seldom whether any is left.
constexpr int64_t kStepsBetweenProbes = 16;

/// The innermost loops of a band that is no leaf, and its runs of statements between loops.
std::vector<Band> leavesOf(const Schedule& schedule, const Band& band) {
  std::vector<Band> leaves;
  for (const size_t s : band.statements) {
    Band leaf = bandOfStatement(schedule, s);
    if (leaves.empty() || loopsAround(schedule, s - 1) != loopsAround(schedule, s)) {
      leaves.push_back(std::move(leaf));
      continue;
    }
    leaves.back().statements.push_back(s);
    std::ranges::move(leaf.accesses, std::back_inserter(leaves.back().accesses));
  }
  return leaves;
}

class OuterSketch {
 public:
  OuterSketch(Draft& draft, const Band& band)
      : draft_(draft), band_(band), leaves_(leavesOf(draft.schedule(), band)) {}

  bool write() {
    const auto isTiled = [&](const std::string& loop) { return draft_.isTiled(band_, loop); };
    if (std::ranges::any_of(band_.loops, isTiled) ||
        !std::ranges::all_of(leaves_, [](auto& leaf) { return hasVectorForm(leaf); }))
      return false;
    int64_t lanes = lanesOf(band_, draft_.target());
    std::vector<std::string> loops(band_.loops.rbegin(), band_.loops.rend());
    std::erase_if(loops, [&](auto& loop) { return draft_.extentOf(band_, loop) < lanes; });
    if (loops.empty()) return false;
    const std::string loop = std::ranges::min(loops, {}, [&](auto& l) { return cyclesAlong(l); });
    // The flags and masks of a loop that data ends cost more than two lanes gain.
    const bool isNarrow =
        lanes < 4 && std::ranges::any_of(leaves_, [&](auto& l) { return isOpenEnded(l); });
    const bool pays = !isNarrow && cyclesAlong(loop) < kWorthwhile * cyclesWithin();
    if (!draft_.chooseWhether(band_, "outer_" + loop, pays)) return false;

    if (draft_.isRandom()) lanes = draft_.choose(band_, "outer_lanes", {2, 4, 8, 16}, 0);
    // A few statements in a chain need several vectors to keep the units busy.
    const int64_t vectors =
        draft_.choose(band_, "outer_vectors", {1, 2, 4}, band_.statements.size() <= 12 ? 2 : 1);
    return attempt(loop, lanes * vectors);
  }

 private:
  /// How often a leaf runs in one iteration of the band.
  double runsOf(const Band& leaf) const {
    double runs = 1;
    const auto inner = std::ranges::find(leaf.loops, band_.loops.back()) + 1;
    for (auto loop = inner; loop != leaf.loops.end(); ++loop) runs *= draft_.extentOf(leaf, *loop);
    return runs;
  }

  double cyclesAlong(const std::string& loop) const {
    double cycles = 0;
    for (const Band& leaf : leaves_)
      cycles += runsOf(leaf) * vectorCycles(leaf, loop, draft_.target());
    return cycles;
  }

  /// If each leaf is left to its own sketch.
  double cyclesWithin() const {
    double total = 0;
    for (const Band& leaf : leaves_) {
      double cycles = scalarCycles(leaf);
      const auto inner = std::ranges::find(leaf.loops, band_.loops.back()) + 1;
      for (auto loop = inner; loop != leaf.loops.end(); ++loop)
        if (draft_.extentOf(leaf, *loop) >= lanesOf(leaf, draft_.target()) && !isOpenEnded(leaf))
          cycles = std::min(cycles, vectorCycles(leaf, *loop, draft_.target()));
      total += runsOf(leaf) * cycles;
    }
    return total;
  }

  bool isOpenEnded(const Band& leaf) const {
    const std::vector<Limit>& limits = draft_.model().statements[leaf.statements[0]].limits;
    return !limits.empty() && !limits.back().counts;
  }

  bool attempt(const std::string& loop, int64_t width) {
    trial_ = draft_.schedule();
    std::vector<std::string> outer = band_.loops;
    *std::ranges::find(outer, loop) = tiles(loop, width);
    try {
      take(band_.step("tile", {loop, std::to_string(width)}));
      if (loop != band_.loops.back()) {
        std::vector<std::string> order = outer;
        order.push_back(loop);
        take(band_.step("interchange", order));
      }
      for (const Band& leaf : leaves_) sink(leaf, loop);
    } catch (const ScriptError&) {
      return false;
    }
    expandTemporaries();
    if (!draft_.attempt(steps_)) return false;
    for (const Band& leaf : leaves_) holdTargets(leaf, loop);
    forkLoops(draft_, band_, outer);
    return true;
  }

  void take(Step step) {
    applyStep(trial_, step);
    steps_.push_back(std::move(step));
  }

  /// Moves the lanes' loop inwards until it holds just the leaf's statements.
  void sink(const Band& leaf, const std::string& loop) {
    const size_t first = leaf.statements.front();
    for (;;) {
      Path path = loopsAround(trial_, first);
      const size_t depth = std::ranges::find(path, loop, &Node::name) - path.begin();
      const bool isInnermost = depth + 1 == path.size();
      const size_t last =
          isInnermost ? leaf.statements.back() : statementsIn(*path[depth + 1]).back();
      if (last != statementsIn(*path[depth]).back()) {
        take({"distribute", {draft_.model().statements[last + 1].name, loop}});
        continue;
      }
      if (isInnermost) return take(leaf.step("vectorize", {loop}));
      path.resize(depth + 2);
      const std::string inner = path.back()->name;
      const Limit* limit = limitStartingAt(draft_.model(), path);
      const bool probes = limit && !limit->counts && path.back()->tile == 1;
      take(probes ? leaf.step("tile", {inner, std::to_string(kStepsBetweenProbes)})
                  : leaf.step("interchange", {inner, loop}));
    }
  }

  /// Each lane needs its own copy of what passes from one leaf to another.
  void expandTemporaries() {
    std::map<std::string, std::set<const Band*>> users;
    for (const Band& leaf : leaves_)
      for (const Band::Use& access : leaf.accesses)
        if (draft_.model().buffers.at(access.expr.name).kind == Buffer::Kind::Temporary)
          users[access.expr.name].insert(access.isLocal ? &leaf : nullptr);
    for (const auto& [name, leaves] : users)
      if ((leaves.size() > 1 || leaves.contains(nullptr)) && !trial_.expanded.contains(name))
        steps_.insert(steps_.begin(), {"expand", {name}});
  }

  void holdTargets(const Band& leaf, const std::string& loop) {
    for (const Band::Use& target : leaf.accesses) {
      if (!target.isTarget || target.isLocal) continue;
      const Path path = loopsAround(draft_.schedule(), target.statement);
      const Statement& statement = draft_.model().statements[target.statement];
      size_t depth = path.size() - 1;
      while (depth > 0 && holdsOneLoop(*path[depth - 1]) &&
             !usesIndex(statement.target, path[depth - 1]->iteratorOf(target.statement)))
        --depth;
      if (path[depth]->name != loop)
        draft_.attempt(
            {{"accumulate", {statement.name, target.expr.name, "at", path[depth]->name}}});
    }
  }

  Draft& draft_;
  const Band& band_;
  std::vector<Band> leaves_;
  Schedule trial_;
  Script steps_;
};

}  // namespace

bool sketchOuterVectors(Draft& draft, const Band& band) { return OuterSketch(draft, band).write(); }

}  // namespace lw
