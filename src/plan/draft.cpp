#include "plan/draft.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "analysis/sets.h"
#include "schedule/legality.h"
#include "schedule/primitives.h"
#include "schedule/settle.h"

namespace lw {
namespace {

/// The least distance between two bounds of a loop that move together with the loops around it.
std::optional<int64_t> spanIn(const Schedule& schedule, size_t s, const std::string& loop) {
  const Statement& statement = schedule.model->statements[s];
  const Path path = loopsAround(schedule, s);
  const auto own = std::ranges::find(path, loop, &Node::name);
  std::optional<int64_t> least;
  for (const Affine& lower : statement.domain) {
    const auto isUsed = [&](const Node* other) {
      return other->tile == 1 && lower.uses(other->iteratorOf(s));
    };
    if ((*own)->tile > 1 || lower.coefficient((*own)->iteratorOf(s)) != 1 ||
        std::none_of(path.begin(), own, isUsed) || std::any_of(own + 1, path.end(), isUsed))
      continue;
    for (const Affine& upper : statement.domain)
      if (const Affine gap = lower + upper; gap.isConstant())
        least = std::min(least.value_or(gap.constant + 1), gap.constant + 1);
  }
  return least;
}

/// Whether the band is a square at most, of little work, that moves with a loop around it.
bool isOnDiagonal(const Schedule& schedule, const Band& band) {
  constexpr int64_t kNear = 128;
  const size_t s = band.statements.front();
  const Constraints& domain = schedule.model->statements[s].domain;
  Names inside, outside;
  for (const Node* loop : loopsAround(schedule, s))
    if (!countsTiles(*loop))
      (std::ranges::count(band.loops, loop->name) > 0 ? inside : outside)
          .push_back(loop->iteratorOf(s));
  const auto isNear = [&](const std::string& own) {
    const Affine gap = Affine::of(own) - Affine::of(outside.back());
    return implies(domain, kNear - gap) && implies(domain, kNear + gap);
  };
  return band.isLeaf && inside.size() <= 2 && !outside.empty() &&
         std::ranges::all_of(inside, isNear);
}

}  // namespace

Draft::Draft(const Space& space, const Decisions& decisions, std::optional<uint64_t> seed)
    : space_(&space), decisions_(&decisions), point_{{}, space.form.schedule} {
  if (seed) random_.emplace(*seed);
}

std::optional<Draft::Outcome> Draft::after(const Script& steps) const {
  Outcome trial{.settled = unsettled()};
  try {
    for (const Step& step : steps) applyStep(trial.settled, step);
    if (!isSettled(trial.settled)) {
      trial.unsettled = std::move(trial.settled);
      trial.settled = settled(*trial.unsettled);
    }
    if (faultsOf(trial.settled).empty()) return trial;
  } catch (const ScriptError&) {
    return std::nullopt;
  }
  return std::nullopt;
}

bool Draft::allows(const Script& steps) const {
  try {
    return after(steps).has_value();
  } catch (const Refusal&) {
    return false;
  }
}

bool Draft::attempt(const Script& steps) {
  std::optional<Outcome> trial;
  try {
    trial = after(steps);
  } catch (const Refusal&) {
    noteQuota();
  }
  if (!trial) return false;
  unsettled_ = std::move(trial->unsettled);
  point_.schedule = std::move(trial->settled);
  point_.script.insert(point_.script.end(), steps.begin(), steps.end());
  return true;
}

int64_t Draft::choose(const Band& band, const std::string& knob, std::vector<int64_t> options,
                      int64_t seed) {
  options.erase(std::unique(options.begin(), options.end()), options.end());
  const std::string name = band.model->statements[band.statements.front()].name + "." + knob;
  int64_t chosen = std::ranges::min(options, {}, [&](int64_t o) { return std::abs(o - seed); });
  const auto decision = decisions_->find(name);
  if (random_)
    chosen = options[(*random_)() % options.size()];
  else if (decision != decisions_->end() && std::ranges::count(options, decision->second) > 0)
    chosen = decision->second;
  if (options.size() > 1 && std::ranges::count(point_.knobs, name, &Knob::name) == 0)
    point_.knobs.push_back({name, std::move(options), chosen});
  return chosen;
}

bool Draft::chooseWhether(const Band& band, const std::string& knob, bool seed) {
  // Most random points keep what the sketch would do, since that is the code that needs testing.
  if (random_ && (*random_)() % 2 == 0 && seed) return true;
  return choose(band, knob, {0, 1}, seed) != 0;
}

Extent Draft::measure(const Band& band, const std::string& loop) const {
  const size_t s = band.statements.front();
  const Path path = loopsAround(schedule(), s);
  const Node& node = **std::ranges::find(path, loop, &Node::name);
  const auto extentIn = [&](size_t statement) {
    return estimateExtent(model().statements[statement], node.iteratorOf(statement),
                          space_->conditions.sizes);
  };
  // The first statement may run only at a border.
  Extent extent = extentIn(s);
  for (const size_t other : band.statements)
    if (extent.values == 1 && node.rows.contains(other)) extent = extentIn(other);
  if (const auto span = spanIn(schedule(), s, loop))
    extent = {std::min(extent.values, *span), true};
  extent.values = (extent.values + node.tile - 1) / node.tile;
  return extent;
}

int64_t Draft::extentOf(const Band& band, const std::string& loop) const {
  return measure(band, loop).values;
}

bool Draft::knowsExtent(const Band& band, const std::string& loop) const {
  return measure(band, loop).isKnown;
}

bool Draft::mayFork(const Band& band) const {
  return threads() > 1 &&
         std::ranges::none_of(loopsAround(schedule(), band.statements.front()),
                              &Node::isThreaded) &&
         (isRandom() || !isOnDiagonal(schedule(), band));
}

std::optional<int64_t> Draft::tileOf(const Band& band, const std::string& loop) const {
  const Path path = loopsAround(schedule(), band.statements.front());
  return tileLength(path, std::ranges::find(path, loop, &Node::name) - path.begin());
}

std::optional<int64_t> Draft::spanOf(const Band& band, const std::string& loop) const {
  const std::optional<int64_t> tile = tileOf(band, loop);
  return tile ? tile : spanIn(schedule(), band.statements.front(), loop);
}

bool Draft::isTiled(const Band& band, const std::string& loop) const {
  const Path path = loopsAround(schedule(), band.statements.front());
  return countsTiles(**std::ranges::find(path, loop, &Node::name)) || tileOf(band, loop);
}

std::string tiles(const std::string& loop, int64_t size) {
  return fmt::format("{}/{}", loop, size);
}

}  // namespace lw
