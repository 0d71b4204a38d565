#include "analysis/delinearise.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>

namespace lw {
namespace {

/// Smaller constants are steps within a dimension, as in `rgb[3 * x + c]`.
constexpr int64_t kLeastConstantStride = 16;

bool isSmall(const Polynomial& value) {
  return value.degree() == 0 && std::abs(value.constant()) < kLeastConstantStride;
}

/// Takes from `rest` as many strides as fit.
Polynomial takeMultiple(Polynomial& rest, const Polynomial& stride) {
  Polynomial count;
  if (stride.degree() > 0)
    count = rest.quotient(stride);
  else if (stride == 1)
    count = rest;
  else
    count = floorDivide(rest.constant() + stride.constant() / 2, stride.constant());
  rest = rest - count * stride;
  return count;
}

/// Takes only whole strides, so that an iterator's coefficient stays a constant.
Polynomial takeConstantMultiple(Polynomial& rest, const Polynomial& stride) {
  Polynomial trial = rest;
  const Polynomial count = takeMultiple(trial, stride).constant();
  rest = rest - count * stride;
  return count;
}

/// Without its common factor, and with a positive leading term.
Polynomial primitive(const Polynomial& value) {
  const int64_t sign = value.terms.begin()->second < 0 ? -1 : 1;
  if (value.degree() == 0) return value * sign;
  int64_t content = 0;
  for (const auto& term : value.terms) content = std::gcd(content, term.second);
  return value.quotient(content * sign);
}

bool isLarger(const Polynomial& a, const Polynomial& b) {
  if (a.degree() != b.degree()) return a.degree() > b.degree();
  return a.degree() == 0 && a.constant() > b.constant();
}

/// Whether a few of each stride add up to `step`.
bool spans(const std::vector<Polynomial>& strides, Polynomial step) {
  const bool few = std::ranges::all_of(strides, [&](const Polynomial& stride) {
    return isSmall(takeConstantMultiple(step, stride)) || stride.degree() > 0;
  });
  return few && step == 0;
}

/// `i * n + n - 1 - j` is row i, not the place before row i + 1.
void borrow(Polynomial& outer, Polynomial& inner, const Polynomial& outerStride,
            const Polynomial& innerStride) {
  const Polynomial length = outerStride.quotient(innerStride);
  const bool isNegative = inner.constant() < 0 &&
                          std::ranges::all_of(inner.terms, [](auto& t) { return t.second < 0; });
  if (!isNegative || length * innerStride != outerStride) return;
  outer += -1;
  inner += length;
}

}  // namespace

std::vector<Polynomial> findStrides(const std::vector<FlatSubscript>& uses) {
  std::vector<Polynomial> steps;
  for (const auto& [value, iterators] : uses) {
    const auto moving = std::ranges::count_if(
        iterators, [&, &value = value](const auto& name) { return value.degreeIn({name}) > 0; });
    for (const std::string& iterator : iterators) {
      const Polynomial step = value.coefficient(iterator);
      if (step.degree() > 0 || (moving > 1 && !isSmall(step))) steps.push_back(step);
    }
  }
  // Simple ones first, so that the diagonal's n + 1 becomes a row and a column.
  std::ranges::stable_sort(steps, [](const Polynomial& a, const Polynomial& b) {
    if (a.terms.size() != b.terms.size()) return a.terms.size() < b.terms.size();
    return isLarger(primitive(b), primitive(a));
  });
  std::vector<Polynomial> strides = {1};
  for (const Polynomial& step : steps) {
    if (spans(strides, step)) continue;
    strides.push_back(primitive(step));
    std::ranges::stable_sort(strides, isLarger);
  }
  return strides;
}

std::vector<Polynomial> delinearise(const FlatSubscript& use,
                                    const std::vector<Polynomial>& strides) {
  std::vector<Polynomial> subscripts(strides.size());
  for (const std::string& iterator : use.iterators) {
    Polynomial step = use.value.coefficient(iterator);
    const auto own =
        step.degree() > 0 ? std::ranges::find(strides, primitive(step)) : strides.end();
    for (size_t d = 0; d < strides.size(); ++d) {
      if (own != strides.end() && *own != strides[d]) continue;
      subscripts[d] += takeConstantMultiple(step, strides[d]) * Affine::of(iterator);
    }
    // What is left stays in the last subscript, which is then found not to be affine.
    subscripts.back() += step * Affine::of(iterator);
  }
  Polynomial offset = use.value.without(use.iterators);
  for (size_t d = 0; d < strides.size(); ++d) subscripts[d] += takeMultiple(offset, strides[d]);
  for (size_t d = strides.size() - 1; d > 0; --d)
    borrow(subscripts[d - 1], subscripts[d], strides[d - 1], strides[d]);
  return subscripts;
}

}  // namespace lw
