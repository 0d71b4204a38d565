#include "exports/stages.h"

#include <algorithm>
#include <utility>

#include "analysis/dependences.h"
#include "schedule/apply.h"
#include "schedule/quotients.h"

namespace lw {
namespace {

void requireSeparable(const Model& model, ExportObstacles& obstacles) {
  for (const Dependence& dependence : model.dependences)
    if (dependence.source > dependence.sink && !dependence.reorderable)
      return obstacles.add(fmt::format("it starts each statement in a nest of its own, and here {}",
                                       describe(model, dependence)));
}

}  // namespace

Stages::Stages(const Schedule& source, const Script& script, const Names& mappings,
               ExportObstacles& obstacles)
    : schedule_(applySteps(source, script)) {
  const Names common = {"",     "split",     "distribute", "fuse",  "interchange",
                        "tile", "stripmine", "linearize",  "expand"};
  for (size_t step = 0; step < script.size(); ++step) {
    if (script[step].primitive == "unroll" && script[step].arguments.size() > 2)
      obstacles.add(step, "tile the loop, and unroll the tile");
    else if (std::ranges::count(common, script[step].primitive) +
                 std::ranges::count(mappings, script[step].primitive) ==
             0)
      obstacles.addUnknown(step);
  }
  requireSeparable(*source.model, obstacles);
  obstacles.throwIfAny();
  if (!std::ranges::is_sorted(statementsIn(schedule_)))
    obstacles.add("the source does not run its statements in their own order");
  recogniseTiles(schedule_);
  for (size_t s = 0; s < schedule_.model->statements.size(); ++s) addLoops(s, obstacles);
  obstacles.throwIfAny();
}

void Stages::addLoops(size_t s, ExportObstacles& obstacles) {
  const Statement& own = statement(s);
  if (!own.limits.empty())
    obstacles.add(fmt::format("data decides the length of a loop around {}", own.name));
  std::vector<StageLoop>& loops = loops_.emplace_back();
  for (const Node* node : loopsAround(schedule_, s)) {
    const Affine& row = node->rows.at(s);
    const auto iterator = std::ranges::find(own.iterators, row, Affine::of);
    if (iterator == own.iterators.end())
      return obstacles.add(fmt::format("loop {} counts {} for {}, which is not one iterator",
                                       node->name, toString(row), own.name));
    loops.push_back({static_cast<size_t>(iterator - own.iterators.begin()), node->tile, node});
  }
  for (size_t i = 0; i < own.iterators.size(); ++i) {
    const std::vector<int64_t> tiles = tilesOf(s, i);
    const auto clashes = [](int64_t outer, int64_t inner) {
      return outer == inner || outer % inner != 0;
    };
    if (std::cmp_not_equal(std::ranges::count(loops, i, &StageLoop::iterator), tiles.size() + 1) ||
        std::ranges::adjacent_find(tiles, clashes) != tiles.end())
      obstacles.add(fmt::format("the loops of {} along {} are not tiles within tiles", own.name,
                                own.iterators[i]));
  }
}

std::vector<int64_t> Stages::tilesOf(size_t s, size_t iterator) const {
  std::vector<int64_t> tiles;
  for (const StageLoop& loop : loops_[s])
    if (loop.iterator == iterator && loop.tile > 1) tiles.push_back(loop.tile);
  std::ranges::sort(tiles, std::greater());
  return tiles;
}

bool Stages::isPermuted(size_t s) const {
  return !std::ranges::is_sorted(
      loops_[s], {}, [](const StageLoop& loop) { return std::pair(loop.iterator, -loop.tile); });
}

std::string Stages::nameOf(size_t s, size_t iterator, int64_t tile) const {
  const std::string name = statement(s).name + "_" + statement(s).iterators[iterator];
  return tile > 1 ? fmt::format("{}_by{}", name, tile) : name;
}

Names Stages::namesOfLoops(size_t s) const {
  Names names;
  for (const StageLoop& loop : loops_[s]) names.push_back(nameOf(s, loop.iterator, loop.tile));
  return names;
}

Names Stages::namesOfIterators(size_t s) const {
  Names names;
  while (names.size() < statement(s).iterators.size()) names.push_back(nameOf(s, names.size()));
  return names;
}

std::string unpacking(const Names& names) { return fmt::format("[{}]", fmt::join(names, ", ")); }

}  // namespace lw
