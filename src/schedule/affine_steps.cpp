#include "schedule/affine_steps.h"

#include <fmt/format.h>

#include <algorithm>

#include "schedule/quotients.h"
#include "schedule/sum_text.h"

namespace lw::steps {
namespace {

/// The statement's row in the loop at `depth`, made equal to that loop's counter.
Affine& rowToChange(const StepSite& site, size_t depth) {
  Node& loop = site.loopAt(depth);
  requirePlain(loop);
  moveTileIntoRows(loop, site.schedule.quotients);
  return loop.rows.at(site.statement);
}

void multiply(const StepSite& site, const std::string& loop, int64_t factor) {
  const size_t depth = site.depthOf(loop);
  for (const size_t s : site.scopeAt(depth)) {
    Affine& row = rowToChange({site.schedule, s}, depth);
    row = row * factor;
  }
}

int64_t factorIn(Arguments arguments) {
  return arguments.size() < 3 ? 1 : numberIn(arguments[2], -kLargestNumber, kLargestNumber);
}

/// What `reshape` adds to a statement's row. A counter is matched by its position among those of
/// the statement that the step names.
Affine termFor(const StepSite& site, const std::string& word, size_t s) {
  const Model& model = *site.schedule.model;
  const Statement &named = site.source(), &own = model.statements[s];
  if (word.starts_with("floor(")) return parseSum(word, {model, &own, &site.schedule.quotients});
  const size_t position = std::ranges::find(named.iterators, word) - named.iterators.begin();
  if (position == named.iterators.size())
    reject("{} has no counter {}; its own are: {}", named.name, word,
           fmt::join(named.iterators, " "));
  if (position >= own.iterators.size())
    reject("{} has fewer than {} counters", own.name, position + 1);
  return Affine::of(own.iterators[position]);
}

bool isPerfect(const StepSite& site, size_t outer, size_t inner) {
  return std::all_of(site.loops.begin() + outer, site.loops.begin() + inner,
                     [](const Node* loop) { return holdsOneLoop(*loop); });
}

/// The loop at `from[i]` goes to `to[i]`, with its name.
void moveLoops(const StepSite& site, const std::vector<size_t>& from,
               const std::vector<size_t>& to) {
  std::vector<Node> headers;
  for (const size_t depth : from) {
    Node& loop = *site.loops[depth];
    requirePlain(loop);
    headers.push_back({.name = loop.name, .rows = std::move(loop.rows), .tile = loop.tile});
  }
  for (size_t i = 0; i < to.size(); ++i) {
    Node& loop = *site.loops[to[i]];
    loop.name = std::move(headers[i].name);
    loop.rows = std::move(headers[i].rows);
    loop.tile = headers[i].tile;
  }
}

void moveRows(const StepSite& site, const std::vector<size_t>& from,
              const std::vector<size_t>& to) {
  std::vector<Affine> rows;
  rows.reserve(from.size());
  for (const size_t depth : from) rows.push_back(rowToChange(site, depth));
  for (size_t i = 0; i < to.size(); ++i) rowToChange(site, to[i]) = rows[i];
}

}  // namespace

void interchange(const StepSite& site, Arguments arguments) {
  std::vector<size_t> from;
  for (const std::string& name : arguments) {
    from.push_back(site.depthOf(name));
    if (std::ranges::count(from, from.back()) > 1) reject("loop {} is named twice", name);
  }
  std::vector<size_t> to = from;
  std::ranges::sort(to);
  if (site.listed.empty()) {
    for (size_t depth = to.front(); depth < to.back(); ++depth)
      if (!holdsOneLoop(*site.loops[depth]))
        reject("loop {} holds more than one loop; distribute it first", site.loops[depth]->name);
    return moveLoops(site, from, to);
  }
  const std::set<size_t> listed(site.listed.begin(), site.listed.end());
  for (const size_t s : listed) {
    const StepSite own(site.schedule, s);
    const auto& held = own.loopAt(to.back()).rows;
    const bool isWhole =
        isPerfect(own, to.front(), to.back()) &&
        std::ranges::all_of(held, [&](auto& r) { return listed.contains(r.first); });
    if (!isWhole)
      moveRows(own, from, to);
    else if (held.begin()->first == s)
      moveLoops(own, from, to);
  }
}

void reverse(const StepSite& site, Arguments arguments) { multiply(site, arguments[0], -1); }

void grain(const StepSite& site, Arguments arguments) {
  multiply(site, arguments[0], numberIn(arguments[1], 2, kLargestNumber));
}

void densify(const StepSite& site, Arguments arguments) {
  const size_t depth = site.depthOf(arguments[0]);
  const int64_t factor = numberIn(arguments[1], 2, kLargestNumber);
  for (const size_t s : site.scopeAt(depth)) {
    const StepSite own(site.schedule, s);
    Affine& row = rowToChange(own, depth);
    const Affine denser = floorOf(row, factor, site.schedule.quotients);
    if (denser * factor != row)
      reject("loop {} counts {} for {}, which {} does not divide", own.loops[depth]->name,
             toString(row), own.source().name, factor);
    row = denser;
  }
}

void shift(const StepSite& site, Arguments arguments) {
  const size_t depth = site.depthOf(arguments[0]);
  const Affine amount =
      parseSum(fmt::to_string(fmt::join(arguments.subspan(1), " ")), {*site.schedule.model});
  for (const size_t s : site.scopeAt(depth)) rowToChange({site.schedule, s}, depth) += amount;
}

void skew(const StepSite& site, Arguments arguments) {
  const size_t depth = site.depthOf(arguments[0]), other = site.depthOf(arguments[1]);
  if (depth == other) reject("loop {} is named twice", arguments[0]);
  const int64_t factor = factorIn(arguments);
  for (const size_t s : site.scopeAt(std::max(depth, other))) {
    const StepSite own(site.schedule, s);
    rowToChange(own, depth) += counterOf(own.loopAt(other), s, site.schedule.quotients) * factor;
  }
}

void reshape(const StepSite& site, Arguments arguments) {
  const size_t depth = site.depthOf(arguments[0]);
  const int64_t factor = factorIn(arguments);
  for (const size_t s : site.scopeAt(depth))
    rowToChange({site.schedule, s}, depth) += termFor(site, arguments[1], s) * factor;
}

}  // namespace lw::steps
