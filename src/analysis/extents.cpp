#include "analysis/extents.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "analysis/sets.h"
#include "analysis/subscripts.h"

namespace lw {
namespace {

constexpr int64_t kUnknownSize = 1 << 10, kLikelyWindow = 5;
constexpr double kLargest = 1e15;

struct Interval {
  double least = 0, most = 0;
  bool isKnown = true;
};
using Intervals = std::map<std::string, Interval>;

/// Whether the loop sums over a window that slides with the target, as in `y[i] += x[i + k]`.
bool isWindow(const Statement& statement, const std::string& iterator) {
  const auto isOwnEnd = [&](const Affine& bound) {
    const auto isUsed = [&](const std::string& name) { return bound.uses(name); };
    return bound.coefficient(iterator) < 0 &&
           std::ranges::count_if(statement.iterators, isUsed) == 1;
  };
  if (usesIndex(statement.target, iterator) || std::ranges::none_of(statement.domain, isOwnEnd))
    return false;
  const auto slides = [&](const Expr& subscript) {
    return affinePartOf(subscript).uses(iterator) &&
           std::ranges::any_of(statement.iterators, [&](const std::string& other) {
             return usesIndex(statement.target, other) &&
                    usesIndex(withoutBounds(subscript), other);
           });
  };
  return !limitOf(statement, iterator) && anyOf(statement.value, [&](const Expr& e) {
    return e.op == Op::Load && std::ranges::any_of(e.operands, slides);
  });
}

/// What the bounds allow an iterator, given the intervals of those others that have one.
Interval intervalOf(const std::string& name, const Constraints& domain, const Intervals& others) {
  Interval range{-kLargest, kLargest};
  for (const Affine& bound : domain) {
    const auto rate = static_cast<double>(bound.coefficient(name));
    const auto isOpen = [&](auto& term) {
      return term.first != name && !others.contains(term.first);
    };
    if (rate == 0 || std::ranges::any_of(bound.terms, isOpen)) continue;
    auto slack = static_cast<double>(bound.constant);
    for (const auto& [other, factor] : bound.terms) {
      if (other == name) continue;
      const Interval& values = others.at(other);
      slack += factor * (factor > 0 ? values.most : values.least);
      range.isKnown = range.isKnown && values.isKnown;
    }
    if (rate > 0)
      range.least = std::max(range.least, -slack / rate);
    else
      range.most = std::min(range.most, slack / -rate);
  }
  return range;
}

/// As written, a loop's bounds name only the loops around it. After a change of variables, some
/// iterators must wait for others.
Interval intervalOf(const Statement& statement, const std::string& iterator, const Sizes& sizes) {
  Constraints domain = likelyDomain(statement);
  Intervals intervals;
  for (const Affine& bound : domain)
    for (const std::string& name : std::views::keys(bound.terms)) {
      if (std::ranges::count(statement.iterators, name) > 0) continue;
      const auto size = static_cast<double>(sizes.contains(name) ? sizes.at(name) : kUnknownSize);
      intervals[name] = {size, size, sizes.contains(name)};
    }
  for (Names open = statement.iterators; !intervals.contains(iterator);) {
    const auto isBounded = [&](const std::string& name) {
      const Interval range = intervalOf(name, domain, intervals);
      return range.least > -kLargest && range.most < kLargest;
    };
    auto next = std::ranges::find_if(open, isBounded);
    if (next == open.end()) {
      next = open.begin();
      domain = join(domain, projectOut(domain, {next + 1, open.end()}));
    }
    const Interval range = intervalOf(*next, domain, intervals);
    intervals[*next] = range;
    open.erase(next);
  }
  return intervals.at(iterator);
}

}  // namespace

Extent estimateExtent(const Statement& statement, const std::string& iterator, const Sizes& sizes) {
  const auto [least, most, isKnown] = intervalOf(statement, iterator, sizes);
  if (!isKnown && isWindow(statement, iterator)) return {kLikelyWindow, false};
  // Unknown parameters that cancel, as in `first <= i < last`, say nothing of the length.
  if (!isKnown && most - least < 1) return {kUnknownSize, false};
  return {static_cast<int64_t>(std::clamp(most - least + 1, 1.0, kLargest)),
          isKnown && !limitOf(statement, iterator)};
}

}  // namespace lw
