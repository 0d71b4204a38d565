#include "analysis/dependences.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/sets.h"
#include "support/error.h"

namespace lw {
namespace {

constexpr size_t kMostDependences = 2000;

/// One set of pairs for each loop that may order the two statements, and one for the text's order.
std::vector<Constraints> waysToPrecede(const Model& model, size_t source, size_t sink) {
  const Statement &first = model.statements[source], &second = model.statements[sink];
  const Substitution primed = asSink(second);
  const size_t shared = std::ranges::mismatch(first.loops, second.loops).in1 - first.loops.begin();
  std::vector<Constraints> ways;
  Constraints tied = join(first.domain, substitute(second.domain, primed));
  for (size_t depth = 0; depth < shared; ++depth) {
    const Affine distance = primed.at(second.iterators[depth]) - Affine::of(first.iterators[depth]);
    ways.push_back(join(tied, {distance - 1}));
    tied = join(tied, equal(distance, 0));
  }
  if (source < sink) ways.push_back(tied);
  return ways;
}

void addDependences(const Model& model, size_t source, size_t sink, std::vector<Dependence>& out) {
  const Statement &first = model.statements[source], &second = model.statements[sink];
  if (!touches(second, first.target.name) && !touches(first, second.target.name)) return;
  const std::vector<Constraints> ways = waysToPrecede(model, source, sink);
  for (const Expr& earlier : accessesOf(first)) {
    for (const Expr& later : accessesOf(second)) {
      const bool firstWrites = earlier == first.target, secondWrites = later == second.target;
      if (earlier.name != later.name || !(firstWrites || secondWrites)) continue;
      const Expr primed = substitute(later, asSink(second));
      Constraints sameElement;
      for (size_t d = 0; d < earlier.operands.size(); ++d)
        sameElement = join(sameElement, equal(earlier[d].index, primed[d].index));
      const auto kind = !secondWrites ? Dependence::Kind::Flow
                        : firstWrites ? Dependence::Kind::Output
                                      : Dependence::Kind::Anti;
      const bool reorderable = kind == Dependence::Kind::Output && first.reduction &&
                               first.reduction == second.reduction;
      for (const Constraints& way : ways) {
        Constraints pairs = join(sameElement, way);
        if (!isEmpty(pairs))
          out.push_back({kind, source, sink, earlier, later, std::move(pairs), reorderable});
      }
    }
  }
}

}  // namespace

std::vector<Dependence> findDependences(const Model& model) {
  std::vector<Dependence> dependences;
  for (size_t source = 0; source < model.statements.size(); ++source) {
    for (size_t sink = 0; sink < model.statements.size(); ++sink) {
      addDependences(model, source, sink, dependences);
      if (dependences.size() > kMostDependences)
        throw Refusal(0, fmt::format("it has more than {} dependences", kMostDependences));
    }
  }
  return dependences;
}

Substitution asSink(const Statement& statement) {
  Substitution names;
  for (const std::string& iterator : statement.iterators)
    names[iterator] = Affine::of(iterator + "'");
  return names;
}

std::string describe(const Model& model, const Dependence& dependence) {
  return fmt::format("{} {} {} after {} {} {}", model.statements[dependence.sink].name,
                     dependence.kind == Dependence::Kind::Flow ? "reads" : "writes",
                     toString(dependence.sinkAccess), model.statements[dependence.source].name,
                     dependence.kind == Dependence::Kind::Anti ? "reads" : "writes",
                     toString(dependence.sourceAccess));
}

}  // namespace lw
