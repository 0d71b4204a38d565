#include "schedule/quotients.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace lw {
namespace {

/// whole + floor(rest / divisor), in lowest terms and with no negative number in `rest`.
struct Division {
  Affine whole, rest;
  int64_t divisor = 1;
};

Division divide(const Affine& dividend, int64_t divisor) {
  Affine whole = floorDivide(dividend.constant, divisor);
  for (const auto& [name, factor] : dividend.terms)
    whole += Affine::of(name) * floorDivide(factor, divisor);
  Affine rest = dividend - whole * divisor;
  int64_t common = divisor;
  for (const auto& term : rest.terms) common = std::gcd(common, term.second);
  for (auto& term : rest.terms) term.second /= common;
  rest.constant /= common;
  return {std::move(whole), std::move(rest), divisor / common};
}

/// floor((floor(a / m) + b) / n) is floor((a + m * b) / (m * n)).
std::optional<Affine> flattened(const Division& division, Quotients& quotients) {
  const auto isQuotient = [&](const auto& term) { return quotients.contains(term.first); };
  const auto term = std::ranges::find_if(division.rest.terms, isQuotient);
  if (std::ranges::count_if(division.rest.terms, isQuotient) != 1 || term->second != 1)
    return std::nullopt;
  const Quotient& inner = quotients.at(term->first);
  return division.whole +
         floorOf(inner.dividend + division.rest.without(term->first) * inner.divisor,
                 checkedMultiply(inner.divisor, division.divisor), quotients);
}

Affine named(const Division& division, Quotients& quotients) {
  const auto& [whole, rest, divisor] = division;
  const std::string text = toString(rest);
  const std::string name = text.find(' ') == std::string::npos
                               ? fmt::format("floor({} / {})", text, divisor)
                               : fmt::format("floor(({}) / {})", text, divisor);
  quotients.try_emplace(name, Quotient{rest, divisor});
  return whole + Affine::of(name);
}

/// The row of another loop around `s` whose tiles of that size `loop` counts.
std::optional<Affine> rowTiledBy(Schedule& schedule, const Node& loop, size_t s, int64_t size) {
  for (const Node* other : loopsAround(schedule, s))
    if (other != &loop && other->tile == 1 &&
        floorOf(other->rows.at(s), size, schedule.quotients) == loop.rows.at(s))
      return other->rows.at(s);
  return std::nullopt;
}

void recogniseTile(Schedule& schedule, Node& loop) {
  const auto divides = [&](const auto& row) {
    return !quotientsIn(row.second, schedule.quotients).empty();
  };
  const auto example = std::ranges::find_if(loop.rows, divides);
  if (loop.tile > 1 || example == loop.rows.end()) return;
  for (const Node* other : loopsAround(schedule, example->first)) {
    const std::optional<int64_t> size =
        tileBehind(example->second, other->rows.at(example->first), schedule.quotients);
    if (!size) continue;
    std::map<size_t, Affine> rows;
    for (const auto& entry : loop.rows)
      if (const std::optional<Affine> row = rowTiledBy(schedule, loop, entry.first, *size))
        rows[entry.first] = *row;
    if (rows.size() < loop.rows.size()) continue;
    loop.rows = std::move(rows);
    loop.tile = *size;
    return;
  }
}

}  // namespace

Affine floorOf(const Affine& dividend, int64_t divisor, Quotients& quotients) {
  if (divisor == 1) return dividend;
  const Division up = divide(dividend, divisor);
  if (up.rest.isConstant()) return up.whole;
  // floor(a / n) is also -floor((n - 1 - a) / n).
  const Division down = divide(divisor - 1 - dividend, divisor);
  if (const std::optional<Affine> flat = flattened(up, quotients)) return *flat;
  if (const std::optional<Affine> flat = flattened(down, quotients)) return -*flat;
  return up.rest <= down.rest ? named(up, quotients) : -named(down, quotients);
}

Affine counterOf(const Node& loop, size_t statement, Quotients& quotients) {
  return floorOf(loop.rows.at(statement), loop.tile, quotients);
}

std::vector<std::string> quotientsIn(const Affine& row, const Quotients& quotients) {
  std::vector<std::string> names;
  for (const auto& term : row.terms) {
    const auto found = quotients.find(term.first);
    if (found == quotients.end()) continue;
    std::vector<std::string> more = quotientsIn(found->second.dividend, quotients);
    more.push_back(term.first);
    for (std::string& name : more)
      if (std::ranges::count(names, name) == 0) names.push_back(std::move(name));
  }
  return names;
}

Constraints definitionsOf(const std::vector<std::string>& names, const Quotients& quotients) {
  Constraints constraints;
  for (const std::string& name : names) {
    const auto& [dividend, divisor] = quotients.at(name);
    const Affine remainder = dividend - Affine::of(name) * divisor;
    constraints = join(std::move(constraints), {remainder, divisor - 1 - remainder});
  }
  return constraints;
}

std::optional<int64_t> tileBehind(const Affine& counter, const Affine& row, Quotients& quotients) {
  constexpr int64_t kLargestGrain = 1 << 10;
  if (row.isConstant() || !quotientsIn(row, quotients).empty()) return std::nullopt;
  int64_t grain = 0;
  for (const auto& term : row.terms) grain = std::gcd(grain, term.second);
  for (const std::string& name : quotientsIn(counter, quotients))
    for (int64_t factor = 1; factor <= std::min(grain, kLargestGrain); ++factor)
      if (const int64_t size = checkedMultiply(quotients.at(name).divisor, factor);
          grain % factor == 0 && floorOf(row, size, quotients).uses(name))
        return size;
  return std::nullopt;
}

void moveTileIntoRows(Node& loop, Quotients& quotients) {
  if (loop.tile == 1) return;
  for (auto& entry : loop.rows) entry.second = floorOf(entry.second, loop.tile, quotients);
  loop.tile = 1;
}

void recogniseTiles(Schedule& schedule) {
  if (schedule.quotients.empty()) return;
  forEachLoop(schedule,
              [&](const Path& path) { recogniseTile(schedule, *const_cast<Node*>(path.back())); });
}

}  // namespace lw
