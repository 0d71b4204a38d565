#include "schedule/data_limits.h"

#include <fmt/core.h>

#include <algorithm>

#include "schedule/storage.h"

namespace lw {
namespace {

const Limit* limitAt(const Model& model, const Path& path, size_t s) {
  const std::string& iterator = path.back()->iteratorOf(s);
  const auto runsAlong = [&](const Node* loop) { return loop->iteratorOf(s) == iterator; };
  if (std::any_of(path.begin(), path.end() - 1, runsAlong)) return nullptr;
  return limitOf(model.statements[s], iterator);
}

std::optional<std::string> faultAt(const Model& model, const Path& path) {
  const Node& loop = *path.back();
  const Limit* limit = limitStartingAt(model, path);
  for (const auto& entry : loop.rows) {
    const Limit* own = limitAt(model, path, entry.first);
    if (own && limit ? *own != *limit : own != limit) return "cannot be fused with another";
  }
  if (!limit) return std::nullopt;
  if (loop.collapsed) return "cannot be collapsed";
  const size_t s = loop.rows.begin()->first;
  const Statement& statement = model.statements[s];
  for (auto outer = statement.iterators.begin(); *outer != limit->iterator; ++outer) {
    const auto fixes = [&](const Node* n) { return n->tile == 1 && n->iteratorOf(s) == *outer; };
    if ((limit->counts || limitOf(statement, *outer)) && std::ranges::none_of(path, fixes))
      return fmt::format("must stay inside loop {}", *outer);
  }
  return std::nullopt;
}

/// A temporary has no room for all the iterations of a loop of unknown length.
bool isEndless(const Schedule& schedule, const std::string& temporary) {
  const Lifetime lifetime = lifetimeOf(schedule, temporary);
  return std::ranges::any_of(schedule.model->statements, [&](const Statement& statement) {
    const Expr& element = statement.target;
    for (size_t d = 0; element.name == temporary && d < element.operands.size(); ++d)
      for (const Limit& limit : statement.limits)
        if (!lifetime.confinedBy[d] && element[d].index.uses(limit.iterator) &&
            d >= schedule.model->buffers.at(temporary).extents.size())
          return true;
    return false;
  });
}

}  // namespace

const Limit* limitStartingAt(const Model& model, const Path& path) {
  return limitAt(model, path, path.back()->rows.begin()->first);
}

std::vector<std::string> faultsOfLimits(const Schedule& schedule) {
  const auto& statements = schedule.model->statements;
  std::vector<std::string> faults;
  if (std::ranges::all_of(statements, [](const Statement& s) { return s.limits.empty(); }))
    return faults;
  forEachLoop(schedule, [&](const Path& path) {
    if (const std::optional<std::string> fault = faultAt(*schedule.model, path))
      faults.push_back(
          fmt::format("loop {}, whose length depends on data, {}", path.back()->name, *fault));
  });
  for (const std::string& temporary : schedule.expanded)
    if (isEndless(schedule, temporary))
      faults.push_back(fmt::format(
          "'{}' cannot be expanded along a loop whose length depends on data", temporary));
  return faults;
}

}  // namespace lw
