#include "recover/beta_moves.h"

#include <algorithm>
#include <utility>

namespace lw {

BetaWalk::BetaWalk(Outline start, const Outline& goal, const std::vector<size_t>& depths)
    : outline_(std::move(start)), goal_(goal), depths_(depths), goalPlaces_(placesIn(goal.order)) {}

void BetaWalk::setShared(size_t place, size_t loops) {
  const size_t before = std::exchange(outline_.shared[place], loops);
  if (loops < before)
    steps_.push_back({BetaStep::Kind::Split, {outline_.order[place]}, loops, loops + 1});
  if (loops > before)
    steps_.push_back({BetaStep::Kind::Fuse, {outline_.order[place - 1]}, before, loops});
}

std::optional<size_t> BetaWalk::wantedBetween(size_t first, size_t second) const {
  if (goalPlaces_[first] + 1 != goalPlaces_[second]) return std::nullopt;
  return goal_.shared[goalPlaces_[second]];
}

void BetaWalk::prepare(const BetaMove& move, const std::vector<size_t>& places, size_t first,
                       size_t end) {
  const size_t depth = move.depth;
  for (size_t p = first; p <= end; ++p) {
    if (p == first || p == end) {
      if (outline_.shared[p] > depth)
        setShared(p,
                  std::min(depth, wantedBetween(move.order[p - 1], move.order[p]).value_or(depth)));
      continue;
    }
    const size_t a = outline_.order[p - 1], b = outline_.order[p];
    if (places[a] + 1 != places[b])
      setShared(p, depth);
    else if (outline_.shared[p] < depth)
      setShared(p, std::max(depth, wantedBetween(a, b).value_or(depth)));
  }
}

bool BetaWalk::take(const BetaMove& move) {
  std::vector<size_t>& order = outline_.order;
  const size_t first = std::ranges::mismatch(order, move.order).in1 - order.begin();
  if (first == order.size()) return true;
  const size_t end =
      order.rend() - std::mismatch(order.rbegin(), order.rend(), move.order.rbegin()).first;
  for (size_t p = first; p < end; ++p)
    if (depths_[order[p]] < move.depth) return false;
  const std::vector<size_t> places = placesIn(move.order);
  prepare(move, places, first, end);

  std::vector<size_t> before, after, shared = outline_.shared;  // The first statement of each node.
  for (size_t p = first; p < end; ++p) {
    const bool starts = p == first || outline_.shared[p] == move.depth;
    if (starts) before.push_back(order[p]);
    if (places[order[p]] > first)
      shared[places[order[p]]] = starts ? move.depth : outline_.shared[p];
  }
  for (size_t p = first; p < end; ++p)
    if (p == first || shared[p] == move.depth) after.push_back(move.order[p]);
  BetaStep& reorder = steps_.emplace_back(BetaStep{BetaStep::Kind::Reorder});
  for (size_t i = 0; i < after.size(); ++i)
    if (after[i] != before[i]) reorder.statements.push_back(after[i]);
  outline_ = {move.order, std::move(shared)};
  return true;
}

std::vector<BetaStep> BetaWalk::finish() && {
  for (size_t p = 0; p < goal_.shared.size(); ++p)
    setShared(p, std::min(outline_.shared[p], goal_.shared[p]));
  for (size_t p = 0; p < goal_.shared.size(); ++p) setShared(p, goal_.shared[p]);
  return std::move(steps_);
}

}  // namespace lw
