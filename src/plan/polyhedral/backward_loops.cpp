#include "plan/polyhedral/backward_loops.h"

#include <algorithm>

#include "analysis/dependences.h"
#include "support/error.h"

namespace lw {
namespace {

/// Negates each iterator that falls along the outermost loop that names it. It is its own inverse.
Substitution mirrorOf(const Schedule& start, size_t s) {
  const Path loops = loopsAround(start, s);
  Substitution mirror;
  for (const std::string& iterator : start.model->statements[s].iterators) {
    const auto rateIn = [&](const Node* loop) { return loop->rows.at(s).coefficient(iterator); };
    const auto first = std::ranges::find_if(loops, rateIn);
    if (first != loops.end() && rateIn(*first) < 0) mirror[iterator] = -Affine::of(iterator);
  }
  return mirror;
}

}  // namespace

std::optional<AffineSchedule> scheduleWithBackwardLoops(Schedule start,
                                                        const SchedulerOptions& options) {
  Model model = *start.model;
  std::vector<Substitution> mirrors;
  mirrors.reserve(model.statements.size());
  for (size_t s = 0; s < model.statements.size(); ++s) mirrors.push_back(mirrorOf(start, s));
  for (Dependence& dependence : model.dependences) {
    Substitution both = mirrors[dependence.source];
    for (const auto& [iterator, name] : asSink(model.statements[dependence.sink]))
      if (mirrors[dependence.sink].contains(iterator)) both[name.terms.begin()->first] = -name;
    dependence.pairs = substitute(std::move(dependence.pairs), both);
  }
  // The scheduler reads only the dependences, so the domains need no mirror.
  start.model = std::make_shared<const Model>(std::move(model));

  std::optional<AffineSchedule> found;
  try {
    found = scheduleAffinely(start, options);
  } catch (const Refusal&) {
    return std::nullopt;
  }
  for (size_t s = 0; found && s < mirrors.size(); ++s)
    found->times[s].rows = substitute(std::move(found->times[s].rows), mirrors[s]);
  return found;
}

}  // namespace lw
