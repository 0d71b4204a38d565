#include "ir/affine.h"

#include <fmt/format.h>

#include <algorithm>

#include "support/error.h"

namespace lw {
namespace {

int64_t checked(bool overflowed, int64_t result) {
  if (overflowed || result == INT64_MIN)
    throw Refusal(0, "a bound or subscript has a constant too large to analyse",
                  "move the constant into a variable, or into the pointer before the nest");
  return result;
}

}  // namespace

std::string conditionText(const Constraints& constraints) {
  std::vector<std::string> tests;
  for (const Affine& constraint : constraints) {
    Affine larger = std::max<int64_t>(constraint.constant, 0);
    for (const auto& [name, factor] : constraint.terms)
      if (factor > 0) larger += Affine::of(name) * factor;
    tests.push_back(toString(larger - constraint) + " <= " + toString(larger));
  }
  return fmt::to_string(fmt::join(tests, " && "));
}

int64_t checkedAdd(int64_t a, int64_t b) {
  int64_t sum = 0;
  const bool overflowed = __builtin_add_overflow(a, b, &sum);
  return checked(overflowed, sum);
}

int64_t checkedMultiply(int64_t a, int64_t b) {
  int64_t product = 0;
  const bool overflowed = __builtin_mul_overflow(a, b, &product);
  return checked(overflowed, product);
}

Affine Affine::of(const std::string& name) {
  Affine result;
  result.terms[name] = 1;
  return result;
}

int64_t Affine::coefficient(const std::string& name) const {
  const auto found = terms.find(name);
  return found == terms.end() ? 0 : found->second;
}

Affine Affine::without(const std::string& name) const {
  Affine result = *this;
  result.terms.erase(name);
  return result;
}

Affine Affine::substitute(const Substitution& values) const {
  Affine result = constant;
  for (const auto& [name, factor] : terms) {
    const auto found = values.find(name);
    result += (found == values.end() ? of(name) : found->second) * factor;
  }
  return result;
}

Affine& Affine::operator+=(const Affine& other) {
  constant = checkedAdd(constant, other.constant);
  for (const auto& [name, factor] : other.terms) {
    int64_t& mine = terms[name];
    mine = checkedAdd(mine, factor);
    if (mine == 0) terms.erase(name);
  }
  return *this;
}

Affine operator*(const Affine& a, int64_t factor) {
  if (factor == 0) return 0;
  Affine result = a;
  result.constant = checkedMultiply(a.constant, factor);
  for (auto& [name, mine] : result.terms) mine = checkedMultiply(mine, factor);
  return result;
}

Constraints join(Constraints a, const Constraints& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

Constraints substitute(Constraints constraints, const Substitution& values) {
  for (Affine& constraint : constraints) constraint = constraint.substitute(values);
  return constraints;
}

std::string toString(const Affine& affine) {
  std::string text;
  const auto append = [&](int64_t factor, const std::string& name) {
    if (!text.empty())
      text += factor < 0 ? " - " : " + ";
    else if (factor < 0)
      text += "-";
    const int64_t size = factor < 0 ? -factor : factor;
    if (name.empty())
      text += std::to_string(size);
    else
      text += size == 1 ? name : fmt::format("{} * {}", size, name);
  };
  for (const bool positive : {true, false})
    for (const auto& [name, factor] : affine.terms)
      if ((factor > 0) == positive) append(factor, name);
  if (affine.constant != 0 || text.empty()) append(affine.constant, "");
  return text;
}

}  // namespace lw
