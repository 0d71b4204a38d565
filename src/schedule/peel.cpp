#include "schedule/peel.h"

#include <algorithm>
#include <cctype>

#include "schedule/cut.h"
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
  divide(site, isBelow ? start - 1 - dividend : dividend - start - divisor, isBelow);
  schedule = settled(std::move(schedule));
  schedule.original.reset();
}

}  // namespace lw::steps
