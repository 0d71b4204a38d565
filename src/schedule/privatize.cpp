#include "schedule/privatize.h"

#include <algorithm>

#include "analysis/work_arrays.h"
#include "schedule/cut.h"

namespace lw::steps {
namespace {

/// Puts the model's last statement in loops like the filler's, after all that touch the temporary.
void placeLast(Schedule& schedule, size_t filler, const std::string& temporary) {
  const std::vector<Statement>& statements = schedule.model->statements;
  const size_t last = statements.size() - 1;
  const auto holdsAllUsers = [&](const Node& loop) {
    for (size_t s = 0; s < last; ++s)
      if (touches(statements[s], temporary) && !loop.rows.contains(s)) return false;
    return true;
  };
  std::vector<Node>* siblings = &schedule.roots;
  for (Node* loop : loopsToChange(schedule, filler)) {
    if (!holdsAllUsers(*loop)) continue;
    loop->rows[last] = loop->rows.at(filler);
    siblings = &loop->children;
  }
  Node nest{.statement = last};
  const Path path = loopsAround(schedule, filler);
  for (auto loop = path.rbegin(); loop != path.rend() && !(*loop)->rows.contains(last); ++loop)
    nest = {.children = {nest},
            .name = (*loop)->name,
            .rows = {{last, (*loop)->rows.at(filler)}},
            .tile = (*loop)->tile};
  siblings->push_back(std::move(nest));
}

}  // namespace

void privatize(Schedule& schedule, Arguments arguments) {
  if (arguments.size() != 1) reject("expected 'privatize ARRAY'");
  const std::optional<WorkArray> work = asWorkArray(*schedule.model, arguments[0]);
  if (!work)
    reject("'{}' is not an array that each iteration of the outer loops fills before it uses it",
           arguments[0]);
  forEachLoop(schedule, [](const Path& path) { requirePlain(*path.back()); });

  Model model = *schedule.model;
  const std::string name = nameForPiece(model, model.statements[work->filler].name);
  const std::string temporary = giveOwnElements(model, *work);
  model.statements.back().name = name;
  schedule.model = std::make_shared<const Model>(std::move(model));
  schedule.original.reset();
  schedule.expanded.insert(temporary);
  placeLast(schedule, work->filler, temporary);
}

}  // namespace lw::steps
