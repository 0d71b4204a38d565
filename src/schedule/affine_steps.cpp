#include "schedule/affine_steps.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "schedule/quotients.h"

namespace lw::steps {
namespace {

constexpr int64_t kLargestNumber = int64_t{1} << 48;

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

Affine operandIn(const Model& model, const std::string& word) {
  if (word.empty()) reject("the amount must be a sum such as 1, -n or 2*n-1");
  if (std::isdigit(static_cast<unsigned char>(word[0]))) return numberIn(word, 0, kLargestNumber);
  if (model.parameters.contains(word) ||
      std::ranges::count(model.derived, word, &Definition::name) > 0)
    return Affine::of(word);
  if (model.parameters.empty()) reject("'{}' is not a number, and there are no parameters", word);
  reject("'{}' is not one of the parameters, which are: {}", word,
         fmt::join(model.parameters, " "));
}

Affine termIn(const Model& model, const std::string& text) {
  const size_t star = text.find('*');
  if (star == std::string::npos) return operandIn(model, text);
  const Affine a = operandIn(model, text.substr(0, star)), b = termIn(model, text.substr(star + 1));
  if (!a.isConstant() && !b.isConstant()) reject("'{}' is not affine", text);
  return a.isConstant() ? b * a.constant : a * b.constant;
}

Affine amountIn(const Model& model, Arguments words) {
  std::string text = words[0];
  for (const std::string& word : words.subspan(1)) {
    const std::string_view operators = "+-*";
    if (operators.find(text.back()) == std::string::npos && word.find_first_of(operators) != 0)
      reject("expected + or - before '{}'", word);
    text += word;
  }
  Affine sum;
  for (size_t start = 0; start < text.size();) {
    const bool isNegative = text[start] == '-';
    if (isNegative || text[start] == '+') ++start;
    const size_t end = std::min(text.find_first_of("+-", start), text.size());
    sum += termIn(model, text.substr(start, end - start)) * (isNegative ? -1 : 1);
    start = end;
  }
  return sum;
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
  const Affine amount = amountIn(*site.schedule.model, arguments.subspan(1));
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
  const std::vector<std::string>& counters = site.source().iterators;
  const size_t position = std::ranges::find(counters, arguments[1]) - counters.begin();
  if (position == counters.size())
    reject("{} has no counter {}; its own are: {}", site.source().name, arguments[1],
           fmt::join(counters, " "));
  const int64_t factor = factorIn(arguments);
  for (const size_t s : site.scopeAt(depth)) {
    const StepSite own(site.schedule, s);
    if (position >= own.source().iterators.size())
      reject("{} has fewer than {} counters", own.source().name, position + 1);
    rowToChange(own, depth) += Affine::of(own.source().iterators[position]) * factor;
  }
}

}  // namespace lw::steps
