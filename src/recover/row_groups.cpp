#include "recover/row_groups.h"

#include <algorithm>
#include <optional>
#include <set>
#include <tuple>

namespace lw {
namespace {

using Grouping = std::vector<GroupedStep>;

/// Whether it could be the first step, or else the last.
bool isAtEnd(const RowSteps& steps, size_t i, bool first) {
  const std::span others = first ? std::span(steps).first(i) : std::span(steps).subspan(i + 1);
  return std::ranges::all_of(others,
                             [&](const RowStep& other) { return commute(other, steps[i]); });
}

Grouping merge(std::vector<RowSteps> pending) {
  struct Demand {
    std::vector<size_t> ready;
    size_t waiting = 0;
  };
  Grouping grouping;
  for (;;) {
    std::map<RowStep, Demand> demands;
    for (size_t c = 0; c < pending.size(); ++c) {
      for (size_t i = 0; i < pending[c].size(); ++i) {
        Demand& demand = demands[pending[c][i]];
        if (!demand.ready.empty() && demand.ready.back() == c) continue;
        if (isAtEnd(pending[c], i, true))
          demand.ready.push_back(c);
        else
          ++demand.waiting;
      }
    }
    if (demands.empty()) return grouping;
    const auto take = [&](const RowStep& step, const Demand& demand) {
      for (const size_t c : demand.ready) pending[c].erase(std::ranges::find(pending[c], step));
      grouping.push_back({step, demand.ready});
    };
    // A step for which nobody waits loses nothing by being taken now.
    const size_t before = grouping.size();
    for (const auto& [step, demand] : demands)
      if (demand.waiting == 0) take(step, demand);
    if (grouping.size() > before) continue;
    const auto most =
        std::ranges::max_element(demands, {}, [](auto& d) { return d.second.ready.size(); });
    take(most->first, most->second);
  }
}

/// A step taken before all the others of some changes, or after them.
struct SharedEnd {
  RowStep step;
  bool isFirst = true;

  auto operator<=>(const SharedEnd&) const = default;
};

std::set<SharedEnd> endsOf(const std::vector<RowChange>& changes) {
  std::set<SharedEnd> ends;
  for (const RowChange& change : changes) {
    for (const bool interchangesFirst : {true, false}) {
      const RowSteps steps = withInterchangeAt(change.steps, interchangesFirst);
      for (size_t i = 0; i < steps.size(); ++i)
        for (const bool first : {true, false})
          if (isAtEnd(steps, i, first)) ends.insert({steps[i], first});
    }
  }
  return ends;
}

/// What is left of the change once the step is taken, if that is less.
std::optional<RowChange> shortenedBy(const SharedEnd& end, RowChange change, RowSearch& search) {
  RowMatrix& matrix = end.isFirst ? change.from : change.to;
  const RowStep step = end.isFirst ? end.step : inverseOf(end.step);
  if (change.steps.empty() || !fits(step, matrix)) return std::nullopt;
  // A statement cannot be reshaped by an iterator that it lacks.
  const auto usesColumn = [&](const RowStep& own) {
    return own.kind == step.kind && own.other == step.other;
  };
  if (step.kind == RowStep::Kind::Reshape && std::ranges::none_of(change.steps, usesColumn))
    return std::nullopt;
  applyTo(matrix, step);
  const RowSteps& rest = search.between(change.from, change.to);
  if (rest.size() >= change.steps.size()) return std::nullopt;
  change.steps = rest;
  return change;
}

}  // namespace

Grouping groupByPrimitive(const std::vector<RowChange>& changes) {
  const auto attempt = [&](bool interchangesFirst) {
    std::vector<RowSteps> pending;
    pending.reserve(changes.size());
    for (const RowChange& change : changes)
      pending.push_back(withInterchangeAt(change.steps, interchangesFirst));
    return merge(std::move(pending));
  };
  return std::ranges::min({attempt(true), attempt(false)}, {}, &Grouping::size);
}

Grouping groupBySearch(const std::vector<RowChange>& changes, RowSearch& search) {
  constexpr size_t kMostEffort = 600;
  const size_t limit = search.effort() + kMostEffort;
  size_t longest = 0;
  for (const RowChange& change : changes) longest = std::max(longest, change.steps.size());

  Grouping best = groupByPrimitive(changes), first, last;
  for (std::vector<RowChange> left = changes; best.size() > longest;) {
    std::map<size_t, RowChange> helped;
    SharedEnd chosen;
    for (const SharedEnd& end : endsOf(left)) {
      std::map<size_t, RowChange> own;
      for (size_t c = 0; c < left.size() && search.effort() < limit; ++c)
        if (std::optional<RowChange> rest = shortenedBy(end, left[c], search)) own[c] = *rest;
      if (own.size() > helped.size()) std::tie(helped, chosen) = std::pair(std::move(own), end);
    }
    if (helped.size() < 2) break;
    GroupedStep shared{chosen.step};
    for (auto& [c, rest] : helped) {
      shared.changes.push_back(c);
      left[c] = std::move(rest);
    }
    if (chosen.isFirst)
      first.push_back(std::move(shared));
    else
      last.insert(last.begin(), std::move(shared));
    Grouping whole = groupByPrimitive(left);
    whole.insert(whole.begin(), first.begin(), first.end());
    whole.insert(whole.end(), last.begin(), last.end());
    if (whole.size() < best.size()) best = std::move(whole);
  }
  return best;
}

}  // namespace lw
