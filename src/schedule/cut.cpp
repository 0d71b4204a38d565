#include "schedule/cut.h"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/dependences.h"
#include "analysis/sets.h"
#include "schedule/sum_text.h"

namespace lw {
namespace {

/// Of the dependences whose `end` is `whole`, gives the last statement the pairs that meet
/// `condition`.
void shareDependences(Model& model, size_t Dependence::* end, size_t whole,
                      const Affine& condition) {
  std::vector<Dependence> shared;
  for (const Dependence& dependence : model.dependences) {
    if (dependence.*end != whole) {
      shared.push_back(dependence);
      continue;
    }
    for (const bool holds : {true, false}) {
      Dependence part = dependence;
      part.*end = holds ? model.statements.size() - 1 : whole;
      part.pairs.push_back(holds ? condition : -condition - 1);
      if (!isEmpty(part.pairs)) shared.push_back(std::move(part));
    }
  }
  model.dependences = std::move(shared);
}

}  // namespace

std::string uncutName(const std::string& statement) {
  return statement.substr(0, statement.find_last_of("0123456789") + 1);
}

std::string nameForPiece(const Model& model, const std::string& whole) {
  const std::string stem = uncutName(whole);
  for (char letter = 'a'; letter <= 'z'; ++letter)
    if (std::ranges::count(model.statements, stem + letter, &Statement::name) == 0)
      return stem + letter;
  reject("{} is in too many pieces", stem);
}

void divide(const StepSite& site, const Affine& condition, bool goesFirst) {
  Model model = *site.schedule.model;
  const size_t whole = site.statement;
  Statement piece = site.source();
  if (!piece.limits.empty()) reject("{} is in a loop whose length depends on data", piece.name);
  piece.name = nameForPiece(model, piece.name);
  piece.domain.push_back(condition);
  model.statements[whole].domain.push_back(-condition - 1);
  if (isEmpty(piece.domain) || isEmpty(model.statements[whole].domain))
    reject("the condition does not divide the instances of {}", site.source().name);

  const size_t added = model.statements.size();
  model.statements.push_back(piece);
  shareDependences(model, &Dependence::source, whole, condition);
  shareDependences(model, &Dependence::sink, whole, condition.substitute(asSink(piece)));
  for (Node* loop : site.loops) {
    if (!loop->packs.empty() || !loop->accumulators.empty()) requirePlain(*loop);
    loop->rows[added] = loop->rows.at(whole);
  }
  const size_t depth = site.loops.size();
  site.siblingsAt(depth).insert(site.placeAt(depth) + (goesFirst ? 0 : 1), {.statement = added});
  site.schedule.model = std::make_shared<const Model>(std::move(model));
  site.schedule.original.reset();
}

void steps::cut(const StepSite& site, Arguments arguments) {
  const std::string text = fmt::to_string(fmt::join(arguments, " "));
  divide(site, parseCondition(text, {*site.schedule.model, &site.source()}), false);
}

}  // namespace lw
