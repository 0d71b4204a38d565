#include "recover/recover.h"

#include <fmt/core.h>

#include <algorithm>

#include "recover/alpha.h"
#include "recover/beta.h"
#include "recover/tiles.h"
#include "recover/wording.h"
#include "schedule/apply.h"

namespace lw {
namespace {

class Recovery {
 public:
  Recovery(const Schedule& source, const Schedule& target, const RecoveryOptions& options)
      : source_(source),
        target_(target),
        options_(options),
        goal_(alphaBetaOf(target, quotients_)) {}

  /// The shortest first.
  std::vector<Script> candidates() && {
    addWaysFrom(source_, {});
    Script last;
    for (const bool all : {false, true}) {
      const Script steps = linearizations(source_, goal_, quotients_, all);
      if (steps != last) addWaysFrom(applySteps(source_, steps), steps);
      last = steps;
    }
    std::ranges::stable_sort(candidates_, {},
                             [&](const Script& script) { return priceOf(script); });
    return std::move(candidates_);
  }

 private:
  /// A quotient that is spelled out counts for more, as it explains less than a `tile` does.
  size_t priceOf(const Script& script) const {
    const size_t spelled = std::ranges::count_if(script, [](const Step& step) {
      return step.primitive == "reshape" && step.arguments[2].starts_with("floor(");
    });
    return script.size() + spelled * (options_.prefersTiles ? 1000 : 1);
  }

  /// Whether a way with that many steps, beside those of these stages, could be the shortest.
  bool isPromising(
      size_t steps,
      std::initializer_list<std::pair<const AlphaBeta*, const AlphaBeta*>> stages) const {
    for (const auto& [from, to] : stages) steps += fewestSteps(*from, *to);
    return std::ranges::all_of(candidates_,
                               [&](const Script& other) { return steps < priceOf(other); });
  }

  /// Each loop that is added or removed takes a step, as does each row that is new, and a new tree.
  static size_t fewestSteps(const AlphaBeta& from, const AlphaBeta& to) {
    size_t most = 0;
    for (size_t s = 0; s < from.rows.size(); ++s) {
      const std::vector<Affine>&before = from.rows[s], &after = to.rows[s];
      const auto isNew = [&](const Affine& row) {
        return row != 0 && std::ranges::count(before, row) == 0;
      };
      most = std::max<size_t>(most, std::abs(std::ssize(before) - std::ssize(after)) +
                                        std::ranges::count_if(after, isNew));
    }
    return most + (from.outline == to.outline ? 0 : 1);
  }

  void addWaysFrom(const Schedule& schedule, const Script& before) {
    const AlphaBeta start = alphaBetaOf(schedule, quotients_);
    if (!quotients_.empty()) addTiledWays(start, before);
    if (!isPromising(before.size(), {{&start, &goal_}})) return;
    append(candidates_.emplace_back(before), affineStage(start, goal_));
  }

  void addTiledWays(const AlphaBeta& start, const Script& before) {
    std::vector<AlphaBeta> tried;
    for (const TiledRows rows : {TiledRows::Target, TiledRows::Sorted, TiledRows::Source}) {
      for (const bool inTargetTree : {true, false}) {
        const TilingStage tiling = planTiling(start, target_, quotients_, rows, inTargetTree);
        if (tiling.steps.empty() || std::ranges::count(tried, tiling.before) > 0 ||
            !isPromising(before.size() + tiling.steps.size(),
                         {{&start, &tiling.before}, {&tiling.after, &goal_}}))
          continue;
        tried.push_back(tiling.before);
        Script script = before;
        append(script, affineStage(start, tiling.before));
        append(script, tiling.steps);
        append(script, affineStage(tiling.after, goal_));
        candidates_.push_back(withTilesPlaced(script));
        candidates_.push_back(std::move(script));
      }
    }
  }

  /// Adds the loops that `from` lacks, recovers β and α, and takes away the loops that `to` lacks.
  Script affineStage(const AlphaBeta& from, const AlphaBeta& to) const {
    std::vector<std::vector<Affine>> source = from.rows, target = to.rows;
    std::vector<size_t> depths;
    for (size_t s = 0; s < source.size(); ++s) {
      depths.push_back(std::max(source[s].size(), target[s].size()));
      source[s].resize(depths.back());
      target[s].resize(depths.back());
    }
    const Model& model = *source_.model;
    const BetaScript beta = recoverBeta(model, from.outline, to.outline, depths, options_);
    Script script = embeddings("embed", from, depths);
    append(script, beta.parting);
    append(script, recoverAlpha(model, quotients_, source, target, options_.priority));
    append(script, beta.joining);
    append(script, embeddings("unembed", to, depths));
    return script;
  }

  Script embeddings(const std::string& primitive, const AlphaBeta& shallow,
                    const std::vector<size_t>& depths) const {
    Script script;
    for (size_t done = 0;; ++done) {
      std::vector<size_t> statements;
      for (size_t s = 0; s < depths.size(); ++s)
        if (shallow.rows[s].size() + done < depths[s]) statements.push_back(s);
      if (statements.empty()) return script;
      script.push_back({primitive, {listOf(*source_.model, statements)}});
    }
  }

  const Schedule &source_, &target_;
  const RecoveryOptions& options_;
  Quotients quotients_;
  AlphaBeta goal_;
  std::vector<Script> candidates_;
};

}  // namespace

Script recoverScript(const Schedule& source, const Schedule& target,
                     const RecoveryOptions& options) {
  std::string obstacle = "no script replays to it";
  for (Script& candidate : Recovery(source, target, options).candidates()) {
    try {
      Schedule replayed = source;
      Script script = applyAndName(replayed, std::move(candidate));
      if (haveSameTimes(replayed, target)) return script;
    } catch (const ScriptError& error) {
      obstacle = error.what();
    }
  }
  throw ScriptError(fmt::format("the target cannot be reached: {}", obstacle));
}

bool haveSameTimes(const Schedule& a, const Schedule& b) {
  Quotients quotients;
  return alphaBetaOf(a, quotients) == alphaBetaOf(b, quotients);
}

}  // namespace lw
