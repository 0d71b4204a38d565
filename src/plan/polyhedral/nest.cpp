#include "plan/polyhedral/nest.h"

#include <algorithm>
#include <numeric>

#include "recover/recover.h"

namespace lw {

Nest::Nest(Draft& draft, size_t root)
    : draft_(draft),
      root_(root),
      band_(bandAt(draft.schedule(), {&draft.schedule().roots[root]})),
      following_(draft.model().statements.size() - band_.statements.back() - 1) {}

StatementList Nest::statements() const {
  const size_t first = band_.statements.front();
  StatementList numbers(draft_.model().statements.size() - following_ - first);
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

size_t Nest::deepest() const {
  return std::ranges::max(statements(), {},
                          [&](size_t s) { return draft_.model().statements[s].iterators.size(); });
}

const std::string& Nest::nameOf(size_t statement) const {
  return draft_.model().statements[statement].name;
}

bool Nest::attempt(Script steps) const {
  if (draft_.attempt(steps)) return true;
  std::set<Step> expansions;
  for (const size_t s : statements()) {
    const Expr& target = draft_.model().statements[s].target;
    // One value for each instance of the deepest statement would be far more than the arrays hold.
    if (draft_.model().buffers.at(target.name).kind == Buffer::Kind::Temporary &&
        !draft_.schedule().expanded.contains(target.name) &&
        target.operands.size() < draft_.model().statements[deepest()].iterators.size())
      expansions.insert({"expand", {target.name}});
  }
  steps.insert(steps.begin(), expansions.begin(), expansions.end());
  return !expansions.empty() && draft_.attempt(steps);
}

std::optional<AffineSchedule> Nest::schedule(const SchedulerOptions& options) const {
  // Every step that follows is checked against each of them, in skewed tiles.
  constexpr int64_t kMostDependences = 200;
  const StatementList own = statements();
  const auto isInside = [&](const Dependence& dependence) {
    return std::ranges::binary_search(own, dependence.source) &&
           std::ranges::binary_search(own, dependence.sink);
  };
  if (std::ranges::count_if(draft_.model().dependences, isInside) > kMostDependences)
    throw Refusal(0, "it has too many dependences");
  return scheduleAffinely(draft_.unsettled(), options, root_);
}

std::optional<AffineSchedule> Nest::scheduleByStride() const {
  constexpr double kLongStride = 10;
  const Band all = bandOfStatement(draft_.schedule(), deepest());
  const std::string shortest = all.loopsByStride().back();
  if (all.strideCost(all.loops.back()) < kLongStride * all.strideCost(shortest) ||
      all.strideCost(shortest) == 0)
    return std::nullopt;
  const Path loops = loopsAround(draft_.schedule(), deepest());
  const std::string& iterator =
      (*std::ranges::find(loops, shortest, &Node::name))->iteratorOf(deepest());
  std::optional<AffineSchedule> result = schedule({.fusion = FusionPolicy::Minimal,
                                                   .seeksBands = false,
                                                   .innermost = {{deepest(), {iterator}}}});
  return result && result->relaxed.empty() ? result : std::nullopt;
}

bool Nest::moveTo(const AffineSchedule& target) const {
  const Schedule& start = draft_.unsettled();
  try {
    return attempt(
        recoverScript(start, scheduleFromTimes(start.model, target.times, target.quotients)));
  } catch (const InputError&) {
    return false;
  }
}

void Nest::separate(int64_t kept) const {
  for (const size_t s : statements()) {
    Names shared;
    for (const Node* loop : loopsAround(draft_.schedule(), s))
      if (!countsTiles(*loop) && loop->rows.contains(s - 1)) shared.push_back(loop->name);
    const auto splitAt = [&](const std::string& loop) {
      return Script{{"split", {nameOf(s), loop}}};
    };
    const auto outermost =
        std::ranges::find_if(shared, [&](auto& loop) { return draft_.allows(splitAt(loop)); });
    if (outermost != shared.end())
      draft_.attempt(splitAt(outermost[std::min(kept, shared.end() - outermost - 1)]));
  }
  for (const Band& band : bandsOf(draft_.schedule())) {
    if (!band.isLeaf || std::ranges::count(statements(), band.statements.front()) == 0) continue;
    Names order = band.loopsByStride();
    std::ranges::stable_partition(order,
                                  [&](auto& loop) { return draft_.spanOf(band, loop) == 1; });
    if (order != band.loops) draft_.attempt({band.step("interchange", order)});
  }
}

}  // namespace lw
