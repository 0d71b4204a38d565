#include "schedule/times.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "schedule/equations.h"
#include "schedule/quotients.h"

namespace lw {
namespace {

class Normaliser {
 public:
  Normaliser(Schedule& schedule, std::vector<Time> times)
      : schedule_(schedule), model_(*schedule.model), times_(std::move(times)) {}

  /// Appends what the statements, which tie before `column`, make.
  void addNodes(const std::vector<size_t>& statements, size_t column,
                std::vector<Node>& out) const {
    const auto goesOn = [&](size_t s) { return column < times_[s].rows.size(); };
    const auto isLoop = [&](size_t s) {
      return goesOn(s) &&
             (!times_[s].rows[column].isConstant() || times_[s].loops.contains(column));
    };
    const auto rowOf = [&](size_t s) { return goesOn(s) ? times_[s].rows[column] : Affine(); };
    if (std::ranges::none_of(statements, goesOn)) {
      for (const size_t s : statements) out.push_back(leafFor(s));
    } else if (std::ranges::any_of(statements, isLoop)) {
      Node& loop = out.emplace_back();
      for (const size_t s : statements) loop.rows[s] = rowOf(s);
      addNodes(statements, column + 1, loop.children);
    } else {
      std::map<int64_t, std::vector<size_t>> groups;
      for (const size_t s : statements) groups[rowOf(s).constant].push_back(s);
      for (const auto& group : groups) addNodes(group.second, column + 1, out);
    }
  }

  /// `taken` holds the names of the loops around the nodes.
  void nameLoops(std::vector<Node>& nodes, Names& taken) const {
    for (Node& loop : nodes) {
      if (!loop.isLoop()) continue;
      loop.name = nameFor(loop, taken);
      while (std::ranges::count(taken, loop.name) > 0 || model_.parameters.contains(loop.name))
        loop.name += '\'';
      taken.push_back(loop.name);
      nameLoops(loop.children, taken);
      taken.pop_back();
    }
  }

 private:
  Node leafFor(size_t s) const {
    Names quotients;
    for (const Affine& row : times_[s].rows)
      std::ranges::copy(quotientsIn(row, schedule_.quotients), std::back_inserter(quotients));
    const Names missing =
        missingCounters(times_[s].rows, model_.statements[s].iterators, quotients);
    Node node{.statement = s};
    for (size_t d = missing.size(); d-- > 0;)
      node = {.children = {std::move(node)}, .rows = {{s, Affine::of(missing[d])}}};
    return node;
  }

  /// After the first iterator in its rows that names no loop further out.
  std::string nameFor(const Node& loop, const Names& taken) const {
    std::string fallback;
    for (const auto& [s, row] : loop.rows) {
      const Names quotients = quotientsIn(row, schedule_.quotients);
      const Quotient counted =
          quotients.empty() ? Quotient{row, loop.tile} : schedule_.quotients.at(quotients.back());
      for (const std::string& iterator : model_.statements[s].iterators) {
        if (!counted.dividend.uses(iterator)) continue;
        const auto tilesIt = [&](const std::string& name) {
          return name.starts_with(iterator + "/");
        };
        const bool isTile = counted.divisor > 1;
        const std::string name =
            isTile ? fmt::format("{}/{}", iterator, counted.divisor) : iterator;
        if (std::ranges::count(taken, iterator) == 0 &&
            !(isTile && std::ranges::any_of(taken, tilesIt)))
          return name;
        fallback = name;
      }
    }
    return fallback.empty() ? "e" : fallback;
  }

  const Schedule& schedule_;
  const Model& model_;
  std::vector<Time> times_;
};

void addTimes(const std::vector<Node>& nodes, Quotients& quotients, std::vector<Time>& times) {
  for (size_t place = 0; place < nodes.size(); ++place) {
    const Node& node = nodes[place];
    if (node.statement) times[*node.statement].rows.emplace_back(place);
    for (const auto& entry : node.rows) {
      Time& time = times[entry.first];
      time.rows.emplace_back(place);
      time.loops.insert(time.rows.size());
      time.rows.push_back(counterOf(node, entry.first, quotients));
    }
    addTimes(node.children, quotients, times);
  }
}

}  // namespace

Schedule scheduleFromTimes(std::shared_ptr<const Model> model, std::vector<Time> times,
                           Quotients quotients) {
  Schedule schedule{.model = std::move(model), .quotients = std::move(quotients)};
  std::vector<size_t> all(times.size());
  std::iota(all.begin(), all.end(), 0);
  const Normaliser normaliser(schedule, std::move(times));
  normaliser.addNodes(all, 0, schedule.roots);
  recogniseTiles(schedule);
  Names taken;
  normaliser.nameLoops(schedule.roots, taken);
  return schedule;
}

std::vector<Time> timesOf(const Schedule& schedule, Quotients& quotients) {
  quotients.insert(schedule.quotients.begin(), schedule.quotients.end());
  std::vector<Time> times(schedule.model->statements.size());
  addTimes(schedule.roots, quotients, times);
  return times;
}

}  // namespace lw
