#include "analysis/extents.h"

#include <algorithm>
#include <map>

#include "analysis/subscripts.h"

namespace lw {
namespace {

constexpr int64_t kUnknownSize = 1 << 10, kLikelyWindow = 5;

struct Interval {
  double least = 0, most = 0;
  bool isKnown = true;
};

/// Whether the loop sums over a window that slides with the target, as in `y[i] += x[i + k]`.
bool isWindow(const Statement& statement, const std::string& iterator) {
  if (usesIndex(statement.target, iterator)) return false;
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

}  // namespace

// Each bound of a loop names only the loops around it, so intervals can be carried inwards.
Extent estimateExtent(const Statement& statement, const std::string& iterator, const Sizes& sizes) {
  constexpr double kLargest = 1e15;
  const Constraints domain = likelyDomain(statement);
  std::map<std::string, Interval> intervals;
  const auto intervalOf = [&](const std::string& name) {
    if (intervals.contains(name)) return intervals.at(name);
    const auto size = static_cast<double>(sizes.contains(name) ? sizes.at(name) : kUnknownSize);
    return Interval{size, size, sizes.contains(name)};
  };
  for (auto name = statement.iterators.begin(); !intervals.contains(iterator); ++name) {
    Interval range{-kLargest, kLargest};
    for (const Affine& bound : domain) {
      const auto rate = static_cast<double>(bound.coefficient(*name));
      const auto isUsed = [&](const std::string& inner) { return bound.uses(inner); };
      if (rate == 0 || std::any_of(name + 1, statement.iterators.end(), isUsed)) continue;
      auto slack = static_cast<double>(bound.constant);
      for (const auto& [other, factor] : bound.terms) {
        if (other == *name) continue;
        const Interval values = intervalOf(other);
        slack += factor * (factor > 0 ? values.most : values.least);
        range.isKnown = range.isKnown && values.isKnown;
      }
      if (rate > 0)
        range.least = std::max(range.least, -slack / rate);
      else
        range.most = std::min(range.most, slack / -rate);
    }
    intervals[*name] = range;
  }
  const auto [least, most, isKnown] = intervals.at(iterator);
  if (!isKnown && isWindow(statement, iterator)) return {kLikelyWindow, false};
  // Unknown parameters that cancel, as in `first <= i < last`, say nothing of the length.
  if (!isKnown && most - least < 1) return {kUnknownSize, false};
  return {static_cast<int64_t>(std::clamp(most - least + 1, 1.0, kLargest)),
          isKnown && !limitOf(statement, iterator)};
}

}  // namespace lw
