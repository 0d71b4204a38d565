#include "schedule/crossing.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/dependences.h"
#include "analysis/remembered.h"
#include "analysis/sets.h"

namespace lw {
namespace {

Crossing::Direction directionOf(const Affine& distance, const Constraints& pairs) {
  return {!isEmpty(join(pairs, {distance - 1})), !isEmpty(join(pairs, {-distance - 1}))};
}

/// Adds a variable for floor(row / tile) to `pairs`.
Affine tileNumber(const Affine& row, int64_t tile, Constraints& pairs) {
  Affine number = Affine::of(fmt::format("#{}", pairs.size()));
  const Affine offset = row - number * tile;
  pairs = join(std::move(pairs), {offset, tile - 1 - offset});
  return number;
}

/// What a loop counts at a dependence's source and at its sink.
struct Rows {
  Affine from, to;
  int64_t tile = 1;

  auto operator<=>(const Rows&) const = default;
};

/// Fills in what does not point into the schedule.
Crossing trace(Constraints tied, const std::vector<Rows>& loops) {
  Crossing crossing{.directions = std::vector<Crossing::Direction>(loops.size())};
  for (const auto& [from, to, tile] : loops) {
    Crossing::Direction& direction = crossing.directions[crossing.tiedDepth];
    Affine distance = to - from;
    direction = directionOf(distance, tied);
    if (direction.forward || direction.backward) {
      if (tile > 1) {
        const Affine first = tileNumber(from, tile, tied);
        distance = tileNumber(to, tile, tied) - first;
        direction = directionOf(distance, tied);
      }
      tied = join(std::move(tied), equal(distance, 0));
      if (isEmpty(tied)) break;
    }
    ++crossing.tiedDepth;
  }
  return crossing;
}

bool liesIn(const Crossing& crossing, const Path& path) {
  return crossing.loops.size() >= path.size() && crossing.loops[path.size() - 1] == path.back();
}

}  // namespace

bool Crossing::isCarriedBy(const Path& path) const {
  if (!liesIn(*this, path)) return false;
  const Direction& direction = directions[path.size() - 1];
  return direction.forward || direction.backward;
}

bool Crossing::isWithinRunOf(const Path& path) const {
  return liesIn(*this, path) && tiedDepth + 1 >= path.size();
}

bool Crossing::isWithinIterationOf(const Path& path) const {
  return liesIn(*this, path) && tiedDepth >= path.size();
}

std::vector<Crossing> crossingsOf(const Schedule& schedule) {
  std::vector<Crossing> crossings;
  for (const Dependence& dependence : schedule.model->dependences) {
    Path loops = loopsAround(schedule, dependence.source);
    std::erase_if(loops, [&](const Node* loop) { return !loop->rows.contains(dependence.sink); });
    const Substitution primed = asSink(schedule.model->statements[dependence.sink]);
    std::vector<Rows> rows;
    for (const Node* loop : loops)
      rows.push_back({loop->rows.at(dependence.source),
                      loop->rows.at(dependence.sink).substitute(primed), loop->tile});
    // A step changes the loops around few of the dependences.
    Crossing& crossing = crossings.emplace_back(remembered(
        std::pair(rows, dependence.pairs), [&] { return trace(dependence.pairs, rows); }));
    crossing.dependence = &dependence;
    crossing.loops = std::move(loops);
  }
  return crossings;
}

std::set<std::string> reducedBy(const Path& path, const std::vector<Crossing>& crossings) {
  std::set<std::string> buffers;
  for (Path inner = path;; inner.push_back(inner.back()->children.data())) {
    for (const Crossing& crossing : crossings)
      if (crossing.dependence->reorderable && crossing.isCarriedBy(inner))
        buffers.insert(crossing.dependence->sourceAccess.name);
    if (!inner.back()->children[0].collapsed) return buffers;
  }
}

}  // namespace lw
