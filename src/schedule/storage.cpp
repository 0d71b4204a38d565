#include "schedule/storage.h"

#include <algorithm>

namespace lw {

Lifetime lifetimeOf(const Schedule& schedule, const std::string& temporary) {
  std::vector<std::pair<size_t, Expr>> accesses;
  std::vector<size_t> users;
  for (size_t s = 0; s < schedule.model->statements.size(); ++s) {
    if (!touches(schedule.model->statements[s], temporary)) continue;
    users.push_back(s);
    for (Expr& access : accessesOf(schedule.model->statements[s]))
      if (access.name == temporary) accesses.emplace_back(s, std::move(access));
  }
  if (accesses.empty()) return {};

  const size_t rank = accesses[0].second.operands.size();
  Lifetime lifetime{{}, std::vector<const Node*>(rank), std::move(users)};
  for (const Node* loop : loopsAround(schedule, accesses[0].first)) {
    const auto runsAlong = [&](size_t dimension) {
      return std::ranges::all_of(accesses, [&](const auto& use) {
        const auto row = loop->rows.find(use.first);
        return row != loop->rows.end() && row->second == use.second[dimension].index;
      });
    };
    size_t dimension = schedule.model->buffers.at(temporary).extents.size();
    while (dimension < rank && !runsAlong(dimension)) ++dimension;
    if (dimension == rank || loop->isPoint()) break;
    lifetime.loops.push_back(loop);
    const Node*& confiner = lifetime.confinedBy[dimension];
    if (!confiner || loop->tile < confiner->tile) confiner = loop;
  }
  return lifetime;
}

PackShape shapeOf(const Schedule& schedule, const Pack& pack, size_t depth) {
  PackShape shape{loopsAround(schedule, pack.statement)};
  const Substitution iterators = iteratorsFromLoops(schedule, pack.statement);
  const Expr value = substitute(pack.value, iterators);
  Path kept(shape.path.begin(), shape.path.begin() + depth + 1);
  for (size_t d = depth + 1; d < shape.path.size(); ++d) {
    const Node& loop = *shape.path[d];
    const Affine row = loop.rows.at(pack.statement).substitute(iterators);
    if (std::ranges::any_of(row.terms, [&](auto& term) { return usesIndex(value, term.first); })) {
      shape.depths.push_back(d);
      kept.push_back(&loop);
    } else if (loop.tile == 1) {
      shape.repeats.push_back(loop.name);
    }
  }
  shape.uses = join(substitute(schedule.model->statements[pack.statement].domain, iterators),
                    tileConstraints(schedule, pack.statement, kept));
  return shape;
}

}  // namespace lw
