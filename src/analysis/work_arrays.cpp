#include "analysis/work_arrays.h"

#include <algorithm>
#include <span>

#include "analysis/aliases.h"
#include "analysis/dependences.h"
#include "analysis/sets.h"
#include "analysis/subscripts.h"

namespace lw {
namespace {

/// Whether it sets an element for each point of its innermost loops, which outer loops repeat.
bool fills(const Statement& statement, const std::string& array) {
  const std::vector<Expr>& subscripts = statement.target.operands;
  if (statement.target.name != array || statement.guard || subscripts.empty() ||
      subscripts.size() >= statement.iterators.size() ||
      std::ranges::count(readsOf(statement), array, &Expr::name) > 0)
    return false;
  return std::ranges::equal(subscripts, std::span(statement.iterators).last(subscripts.size()), {},
                            {}, [](const std::string& name) { return indexOf(Affine::of(name)); });
}

/// The filler's domain in the last iteration, if all iterations fill the same elements.
std::optional<Constraints> lastFilling(const Statement& filler, size_t depth) {
  Constraints last = filler.domain;
  for (const std::string& outer : std::span(filler.iterators).first(depth)) {
    int ends = 0;
    for (const Affine& bound : filler.domain) {
      if (!bound.uses(outer)) continue;
      const auto isUsed = [&](const std::string& name) { return bound.uses(name); };
      if (std::ranges::count_if(filler.iterators, isUsed) > 1 || bound.coefficient(outer) < -1)
        return std::nullopt;
      if (bound.coefficient(outer) > 0) continue;
      last.push_back(-bound);
      ++ends;
    }
    if (ends != 1) return std::nullopt;
  }
  return last;
}

/// Whether each element that the statement touches is one that the same iteration fills.
bool staysWithinFilling(const Model& model, const WorkArray& work, const Statement& statement) {
  const Statement& filler = model.statements[work.filler];
  return std::ranges::all_of(accessesOf(statement), [&](const Expr& access) {
    if (access.name != work.name) return true;
    if (isIndirect(access) || !statement.limits.empty() || statement.iterators.size() < work.depth)
      return false;
    Substitution point;
    for (size_t d = 0; d < filler.iterators.size(); ++d)
      point[filler.iterators[d]] =
          d < work.depth ? Affine::of(statement.iterators[d]) : access[d - work.depth].index;
    return std::ranges::all_of(substitute(filler.domain, point), [&](const Affine& bound) {
      return implies(statement.domain, bound);
    });
  });
}

/// How many iterations of an outer loop lie from the source to the sink.
Affine distanceAt(const Model& model, const Dependence& dependence, size_t depth) {
  const Statement& sink = model.statements[dependence.sink];
  return asSink(sink).at(sink.iterators[depth]) -
         Affine::of(model.statements[dependence.source].iterators[depth]);
}

/// Whether the iterations take their turns at an element, and each starts by filling it.
bool takesTurns(const Model& model, const WorkArray& work, const Dependence& dependence) {
  if (dependence.sourceAccess.name != work.name) return true;
  Constraints tied = dependence.pairs;
  for (size_t depth = 0; depth < work.depth; ++depth) {
    const Affine distance = distanceAt(model, dependence, depth);
    if (!implies(tied, distance)) return false;
    tied = join(std::move(tied), equal(distance, 0));
  }
  return dependence.sink != work.filler || isEmpty(tied);
}

Expr withOwnElements(const Expr& expr, const Statement& user, const WorkArray& work,
                     const std::string& temporary) {
  return rewrite(expr, [&](const Expr& access) -> std::optional<Expr> {
    if (access.op != Op::Load || access.name != work.name) return std::nullopt;
    std::vector<Expr> subscripts;
    for (const std::string& outer : std::span(user.iterators).first(work.depth))
      subscripts.push_back(indexOf(Affine::of(outer)));
    subscripts.insert(subscripts.end(), access.operands.begin(), access.operands.end());
    return load(temporary, access.type, std::move(subscripts));
  });
}

/// The model's last statement reads what the others have written.
void addFlowsToLast(Model& model) {
  const size_t sink = model.statements.size() - 1;
  const Statement& last = model.statements[sink];
  const Expr element = substitute(last.value, asSink(last));
  for (size_t source = 0; source < sink; ++source) {
    const Statement& writer = model.statements[source];
    if (writer.target.name != element.name) continue;
    Constraints pairs = join(writer.domain, substitute(last.domain, asSink(last)));
    for (size_t d = 0; d < element.operands.size(); ++d)
      pairs = join(std::move(pairs), equal(writer.target[d].index, element[d].index));
    if (!isEmpty(pairs))
      model.dependences.push_back(
          {Dependence::Kind::Flow, source, sink, writer.target, last.value, std::move(pairs)});
  }
}

}  // namespace

std::optional<WorkArray> asWorkArray(const Model& model, const std::string& array) {
  // An OpenMP directive leaves out dependences that the proof needs.
  if (!findArray(model.region, array) || !model.sharedLoops.empty()) return std::nullopt;
  for (size_t s = 0; s < model.statements.size(); ++s) {
    const Statement& filler = model.statements[s];
    if (!fills(filler, array)) continue;
    WorkArray work{array, s, filler.iterators.size() - filler.target.operands.size()};
    const auto staysWithin = [&](auto& user) { return staysWithinFilling(model, work, user); };
    const auto isInTurn = [&](auto& dependence) { return takesTurns(model, work, dependence); };
    if (lastFilling(filler, work.depth) && isExclusive(model, array) &&
        std::ranges::all_of(model.statements, staysWithin) &&
        std::ranges::all_of(model.dependences, isInTurn))
      return work;
  }
  return std::nullopt;
}

std::string giveOwnElements(Model& model, const WorkArray& work) {
  std::string temporary = work.name + "_own";
  while (model.buffers.contains(temporary) || findScalar(model.region, temporary)) temporary += '_';
  model.buffers[temporary] = {Buffer::Kind::Temporary, model.buffers.at(work.name).element};
  const auto change = [&](Expr& expr, size_t user) {
    expr = withOwnElements(expr, model.statements[user], work, temporary);
  };

  std::vector<Dependence> kept;
  for (Dependence dependence : model.dependences) {
    for (size_t depth = 0; depth < work.depth && dependence.sourceAccess.name == work.name; ++depth)
      dependence.pairs = join(dependence.pairs, equal(distanceAt(model, dependence, depth), 0));
    change(dependence.sourceAccess, dependence.source);
    change(dependence.sinkAccess, dependence.sink);
    if (!isEmpty(dependence.pairs)) kept.push_back(std::move(dependence));
  }
  model.dependences = std::move(kept);

  Statement last = model.statements[work.filler];
  for (size_t s = 0; s < model.statements.size(); ++s)
    forEachPart(model.statements[s], [&](Expr& part) { change(part, s); });
  last.domain = *lastFilling(last, work.depth);
  last.value = model.statements[work.filler].target;
  model.statements.push_back(std::move(last));
  addFlowsToLast(model);
  return temporary;
}

}  // namespace lw
