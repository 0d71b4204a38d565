#include "schedule/peel.h"

#include <algorithm>
#include <cctype>

#include "analysis/dependences.h"
#include "analysis/sets.h"
#include "schedule/quotients.h"
#include "schedule/settle.h"

namespace lw::steps {
namespace {

constexpr int64_t kLargestNumber = 1 << 24;

/// What a word of the condition stands for, over the statement's iterators.
Quotient valueOf(const StepSite& site, const std::string& word) {
  if (std::isdigit(static_cast<unsigned char>(word[0]))) return {numberIn(word, 0, kLargestNumber)};
  const size_t slash = word.rfind('/');
  if (slash != std::string::npos && std::ranges::count(site.loops, word, &Node::name) == 0) {
    const Quotient whole = valueOf(site, word.substr(0, slash));
    return {whole.dividend, whole.divisor * numberIn(word.substr(slash + 1), 2, kLargestNumber)};
  }
  const Node& loop = site.loop(word);
  return {loop.rows.at(site.statement), loop.tile};
}

/// S2a, S2b and so on.
std::string nameForPiece(const Model& model, const std::string& whole) {
  const std::string stem = whole.substr(0, whole.find_last_of("0123456789") + 1);
  for (char letter = 'a'; letter <= 'z'; ++letter)
    if (std::ranges::count(model.statements, stem + letter, &Statement::name) == 0)
      return stem + letter;
  reject("{} is in too many pieces", stem);
}

/// Gives the dependences of statement `whole` to it and to `piece`, by their domains.
void shareDependences(Model& model, size_t whole, size_t piece) {
  const auto piecesOf = [&](size_t s) {
    return s == whole ? std::vector{s, piece} : std::vector{s};
  };
  std::vector<Dependence> shared;
  for (const Dependence& dependence : model.dependences) {
    for (const size_t source : piecesOf(dependence.source)) {
      for (const size_t sink : piecesOf(dependence.sink)) {
        Dependence part = dependence;
        part.source = source;
        part.sink = sink;
        const Statement &first = model.statements[source], &second = model.statements[sink];
        if (dependence.source == whole) part.pairs.push_back(first.domain.back());
        if (dependence.sink == whole)
          part.pairs.push_back(second.domain.back().substitute(asSink(second)));
        if (!isEmpty(part.pairs)) shared.push_back(std::move(part));
      }
    }
  }
  model.dependences = std::move(shared);
}

void cut(const StepSite& site, const Affine& condition, bool goesFirst) {
  Model model = *site.schedule.model;
  const size_t whole = site.statement, piece = model.statements.size();
  model.statements.push_back(site.source());
  model.statements[piece].name = nameForPiece(model, site.source().name);
  model.statements[piece].domain.push_back(condition);
  model.statements[whole].domain.push_back(-condition - 1);
  if (isEmpty(model.statements[piece].domain) || isEmpty(model.statements[whole].domain))
    reject("the condition does not divide the instances of {}", site.source().name);
  shareDependences(model, whole, piece);

  for (Node* loop : site.loops) {
    if (!loop->packs.empty() || !loop->accumulators.empty()) requirePlain(*loop);
    loop->rows[piece] = loop->rows.at(whole);
  }
  const size_t depth = site.loops.size();
  site.siblingsAt(depth).insert(site.placeAt(depth) + (goesFirst ? 0 : 1), {.statement = piece});
  site.schedule.model = std::make_shared<const Model>(std::move(model));
}

}  // namespace

void peel(const StepSite& site, Arguments arguments) {
  const bool isBelow = arguments[1] == "<";
  if (!isBelow && arguments[1] != ">") reject("expected '<' or '>', not '{}'", arguments[1]);
  if (!site.source().limits.empty())
    reject("{} is in a loop whose length depends on data", site.source().name);
  Schedule& schedule = site.schedule;
  const Quotient bound = valueOf(site, arguments[2]);
  if (bound.divisor > 1) {
    // A domain can name only iterators, so the tiles' counter becomes one.
    moveTileIntoRows(site.loop(arguments[2]), schedule.quotients);
    schedule = settledAsItStands(std::move(schedule));
    return peel(StepSite(schedule, site.statement), arguments);
  }
  const auto [dividend, divisor] = valueOf(site, arguments[0]);
  const Affine start = bound.dividend * divisor;
  cut(site, isBelow ? start - 1 - dividend : dividend - start - divisor, isBelow);
  schedule = settled(std::move(schedule));
  schedule.original.reset();
}

}  // namespace lw::steps
