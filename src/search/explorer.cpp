#include "search/explorer.h"

#include <algorithm>
#include <cmath>
#include <queue>

namespace lw {
namespace {

// Costs are in logarithms of time, so 0.1 stands for about 10%.
constexpr double kPerRank = 0.04;
constexpr double kPerExtraStep = 0.08;
constexpr double kSecondKnob = 0.12;
constexpr double kChance = 0.05;
constexpr double kTrustInModel = 0.5;

/// Bounded, since a failure counts as an infinite time.
double logRatio(double a, double b) {
  const double ratio = std::log(a / b);
  return std::isnan(ratio) ? 0 : std::clamp(ratio, -1.0, 1.0);
}

}  // namespace

std::vector<Explorer::Move> Explorer::movesFrom(const Leader& leader, double handicap) {
  std::vector<Move> moves, steps;
  for (const Knob& knob : leader.point->knobs) {
    const auto chosen = std::ranges::find(knob.options, knob.chosen);
    for (auto option = knob.options.begin(); option != knob.options.end(); ++option) {
      if (option == chosen) continue;
      const Setting setting = {knob.name, *option};
      const auto extraSteps = static_cast<double>(std::abs(option - chosen) - 1);
      const auto known = effects_.find(setting);
      const double cost =
          known != effects_.end() ? known->second : kPerExtraStep * std::sqrt(extraSteps);
      moves.push_back({leader, {setting}, cost});
      if (extraSteps == 0 || cost < 0) steps.push_back(moves.back());
    }
  }
  for (size_t a = 0; a < steps.size(); ++a)
    for (size_t b = 0; b < a; ++b)
      if (steps[a].settings[0].first != steps[b].settings[0].first)
        moves.push_back({leader,
                         {steps[a].settings[0], steps[b].settings[0]},
                         steps[a].cost + steps[b].cost + kSecondKnob});
  std::uniform_real_distribution<double> chance(0, kChance);
  for (Move& move : moves) move.cost += handicap + chance(random_);
  return moves;
}

std::optional<Proposal> Explorer::propose(const std::vector<Leader>& leaders,
                                          const std::function<bool()>& keepGoing) {
  const auto costsMore = [](const Move& a, const Move& b) { return a.cost > b.cost; };
  std::priority_queue<Move, std::vector<Move>, decltype(costsMore)> queue;
  for (size_t rank = 0; rank < leaders.size(); ++rank) {
    const double behind = logRatio(leaders[rank].seconds, leaders[0].seconds);
    for (Move& move : movesFrom(leaders[rank], behind + kPerRank * rank))
      queue.push(std::move(move));
  }

  // Resolving is slow, so the model is asked about a move only when that reaches the front.
  while (!queue.empty() && keepGoing()) {
    Move move = queue.top();
    queue.pop();
    // Knobs that no move has set keep following their seeds, which may depend on this one.
    Decisions decisions = move.from.point->decisions;
    for (const auto& [knob, value] : move.settings) decisions[knob] = value;
    if (!resolved_.contains(decisions)) resolved_[decisions] = resolve_(decisions);
    const std::optional<Proposal>& point = resolved_[decisions];
    if (!point || tried_.contains(point->script)) continue;
    if (move.estimated) {
      tried_.insert(point->script);
      origins_[point->script] = {move.settings, move.from.seconds};
      return point;
    }
    move.estimated = true;
    move.cost +=
        kTrustInModel * logRatio(point->estimatedSeconds, move.from.point->estimatedSeconds);
    queue.push(std::move(move));
  }
  return std::nullopt;
}

void Explorer::learn(const Script& script, double seconds) {
  const Origin& origin = origins_.at(script);
  const double share = logRatio(seconds, origin.seconds) / origin.settings.size();
  for (const Setting& setting : origin.settings) {
    double& effect = effects_.try_emplace(setting, share).first->second;
    effect = (effect + share) / 2;
  }
}

}  // namespace lw
