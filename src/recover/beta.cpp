#include "recover/beta.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "recover/beta_moves.h"

namespace lw {
namespace {

using Moves = std::vector<BetaMove>;
using Depths = std::vector<size_t>;

/// Neighbours that move as one.
using Piece = std::vector<size_t>;

/// Puts the statements in the goal's order.
class Sorter {
 public:
  Sorter(const Outline& start, const Outline& goal, const Depths& depths, BetaTargeting targeting)
      : walk_(start, goal, depths),
        goal_(goal),
        ranks_(placesIn(goal.order)),
        targeting_(targeting) {}

  /// From the outermost loops inwards, gathers the statements of each of the goal's nodes.
  Moves isolating() && {
    isolate(0, ranks_.size(), 0);
    return std::move(moves_);
  }

  /// Orders the statements where each has a nest of its own.
  Moves splitting() && {
    std::vector<Piece> pieces;
    pieces.reserve(goal_.order.size());
    for (const size_t s : goal_.order) pieces.push_back({s});
    arrange(pieces, 0, 0);
    return std::move(moves_);
  }

 private:
  void isolate(size_t first, size_t end, size_t depth) {
    std::vector<size_t> starts, nodeAt(end - first);  // Of the goal's nodes.
    for (size_t p = first; p < end; ++p) {
      if (p == first || goal_.shared[p] <= depth) starts.push_back(p);
      nodeAt[p - first] = starts.size();
    }
    const auto nodeOf = [&](size_t s) { return nodeAt[ranks_[s] - first]; };
    const auto& [order, shared] = walk_.outline();
    std::vector<Piece> pieces;
    for (size_t p = first; p < end; ++p) {
      if (p == first || shared[p] <= depth || nodeOf(order[p - 1]) != nodeOf(order[p]))
        pieces.emplace_back();
      pieces.back().push_back(order[p]);
    }
    std::ranges::stable_sort(pieces, {}, [&](const Piece& piece) { return nodeOf(piece[0]); });
    arrange(pieces, first, depth);
    starts.push_back(end);
    for (size_t i = 1; i < starts.size(); ++i)
      if (starts[i] - starts[i - 1] > 1) isolate(starts[i - 1], starts[i], depth + 1);
  }

  /// The anchor is the first piece that is out of its place. A block grows from it and moves there,
  /// so what is in place is never touched again.
  void arrange(const std::vector<Piece>& pieces, size_t place, size_t depth) {
    for (auto piece = pieces.begin(); piece != pieces.end();) {
      std::vector<size_t> order = walk_.outline().order;
      Piece block = *piece++;
      if (order[place] != block[0]) {
        const std::vector<size_t> places = placesIn(order);
        const auto joins = [&] {
          if (targeting_ != BetaTargeting::Segment) return targeting_ == BetaTargeting::Group;
          return piece[-1].size() == 1 && piece->size() == 1 &&
                 places[piece->front()] == places[block.back()] + 1;
        };
        for (; piece != pieces.end() && joins(); ++piece)
          block.insert(block.end(), piece->begin(), piece->end());
        std::erase_if(order, [&](size_t s) { return std::ranges::count(block, s) > 0; });
        order.insert(order.begin() + place, block.begin(), block.end());
        walk_.take(moves_.emplace_back(BetaMove{std::move(order), depth}));
      }
      place += block.size();
    }
  }

  BetaWalk walk_;
  const Outline& goal_;
  std::vector<size_t> ranks_;
  BetaTargeting targeting_;
  Moves moves_;
};

class BetaRecovery {
 public:
  BetaRecovery(const Outline& source, const Outline& target, const Depths& depths)
      : source_(source), target_(target), depths_(depths) {}

  std::vector<BetaStep> shortest(const RecoveryOptions& options) const {
    if (source_.order == target_.order) return *stepsOf({});
    std::vector<std::pair<size_t, Moves>> ways;
    const auto add = [&](Moves moves) {
      if (std::ranges::count(ways, moves, &std::pair<size_t, Moves>::second) == 0)
        ways.emplace_back(lengthOf(moves), std::move(moves));
    };
    // A group moves at least as much at once as the other two do.
    const BetaTargeting targeting = options.targeting.value_or(BetaTargeting::Group);
    for (const auto strategy :
         {BetaStrategy::Isolate, BetaStrategy::MaxSplit, BetaStrategy::MaxFuse})
      if (options.strategy.value_or(strategy) == strategy) add(movesBy(strategy, targeting));
    if (!options.strategy && !options.targeting) {
      add(backwards(source_, targeting));
      for (auto& [length, moves] : ways) polish(moves, length);
    }
    return *stepsOf(std::ranges::min(ways, {}, &std::pair<size_t, Moves>::first).second);
  }

 private:
  Moves movesBy(BetaStrategy strategy, BetaTargeting targeting) const {
    if (strategy == BetaStrategy::Isolate)
      return Sorter(source_, target_, depths_, targeting).isolating();
    if (strategy == BetaStrategy::MaxSplit)
      return Sorter(source_, target_, depths_, targeting).splitting();
    const Outline fused = fullyFused();
    Moves moves = Sorter(source_, fused, depths_, targeting).isolating();
    std::ranges::move(backwards(fused, targeting), std::back_inserter(moves));
    return moves;
  }

  /// From `start` to the target, by undoing the way from the target to `start`.
  Moves backwards(const Outline& start, BetaTargeting targeting) const {
    Moves moves = Sorter(target_, start, depths_, targeting).isolating();
    std::vector<size_t> before = target_.order;
    for (BetaMove& move : moves) std::swap(move.order, before);
    std::ranges::reverse(moves);
    return moves;
  }

  /// Each loop holds its statements, and then at most one loop.
  Outline fullyFused() const {
    Outline fused{source_.order, std::vector<size_t>(source_.shared.size())};
    std::ranges::stable_sort(fused.order, {}, [&](size_t s) { return depths_[s]; });
    for (size_t p = 1; p < fused.order.size(); ++p) fused.shared[p] = depths_[fused.order[p - 1]];
    return fused;
  }

  std::optional<std::vector<BetaStep>> stepsOf(const Moves& moves) const {
    BetaWalk walk(source_, target_, depths_);
    for (const BetaMove& move : moves)
      if (!walk.take(move)) return std::nullopt;
    return std::move(walk).finish();
  }

  size_t lengthOf(const Moves& moves) const {
    const auto steps = stepsOf(moves);
    return steps ? steps->size() : SIZE_MAX;
  }

  /// Merges a reorder with the next, or makes it at another depth, wherever that saves a step.
  void polish(Moves& moves, size_t& length) const {
    const auto adopt = [&](Moves trial) {
      const size_t own = lengthOf(trial);
      if (own >= length) return false;
      std::tie(moves, length) = std::pair(std::move(trial), own);
      return true;
    };
    const auto merged = [&](size_t i, size_t depth) {
      Moves trial = moves;
      trial.erase(trial.begin() + i)->depth = depth;
      return trial;
    };
    // Each trial walks all the moves, so their number is bounded for large programs.
    constexpr size_t kMostWork = 2'000'000;
    const size_t tried =
        std::min(moves.size(), kMostWork / (moves.size() * depths_.size() + 1) / 4);
    for (size_t i = 0; i < std::min(moves.size(), tried); ++i) {
      while (i + 1 < moves.size() &&
             (adopt(merged(i, moves[i].depth)) || adopt(merged(i, moves[i + 1].depth)))) {
      }
      for (const size_t depth : {moves[i].depth + 1, std::max<size_t>(moves[i].depth, 1) - 1}) {
        Moves trial = moves;
        trial[i].depth = depth;
        adopt(std::move(trial));
      }
    }
  }

  const Outline &source_, &target_;
  const Depths& depths_;
};

Step stepFor(const Model& model, const BetaStep& beta) {
  using Kind = BetaStep::Kind;
  Step step{beta.kind == Kind::Split ? "split" : beta.kind == Kind::Fuse ? "fuse" : "reorder"};
  for (const size_t s : beta.statements) step.arguments.push_back(model.statements[s].name);
  for (size_t depth = beta.outer; depth < beta.end; ++depth)
    step.arguments.push_back(depthWord(depth));
  return step;
}

}  // namespace

BetaScript recoverBeta(const Model& model, const Outline& source, const Outline& target,
                       const std::vector<size_t>& depths, const RecoveryOptions& options) {
  BetaScript script;
  for (const BetaStep& step : BetaRecovery(source, target, depths).shortest(options)) {
    script.joining.push_back(stepFor(model, step));
    if (step.kind != BetaStep::Kind::Fuse)
      append(script.parting, std::exchange(script.joining, {}));
  }
  return script;
}

}  // namespace lw
