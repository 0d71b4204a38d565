#include "analysis/polynomial.h"

#include <algorithm>
#include <iterator>

#include "support/error.h"

namespace lw {
namespace {

constexpr size_t kMostTerms = 256;

Polynomial term(Polynomial::Monomial monomial, int64_t factor) {
  Polynomial result;
  if (factor != 0) result.terms[std::move(monomial)] = factor;
  return result;
}

size_t countOf(const Polynomial::Monomial& monomial, const Names& names) {
  return std::ranges::count_if(
      monomial, [&](const std::string& name) { return std::ranges::count(names, name) > 0; });
}

}  // namespace

Polynomial::Polynomial(int64_t constant) : Polynomial(term({}, constant)) {}

Polynomial::Polynomial(const Affine& affine) : Polynomial(affine.constant) {
  for (const auto& [name, factor] : affine.terms) terms[{name}] = factor;
}

int64_t Polynomial::constant() const {
  const auto found = terms.find({});
  return found == terms.end() ? 0 : found->second;
}

size_t Polynomial::degreeIn(const Names& names) const {
  size_t highest = 0;
  for (const auto& entry : terms) highest = std::max(highest, countOf(entry.first, names));
  return highest;
}

Polynomial Polynomial::coefficient(const std::string& name) const {
  return quotient(Affine::of(name));
}

Polynomial Polynomial::without(const Names& names) const {
  Polynomial result = *this;
  std::erase_if(result.terms, [&](const auto& entry) { return countOf(entry.first, names) > 0; });
  return result;
}

Polynomial Polynomial::quotient(const Polynomial& divisor) const {
  const auto& [leading, leadingFactor] = *divisor.terms.begin();
  Polynomial result, rest = *this;
  while (true) {
    const auto next = std::ranges::find_if(rest.terms, [&](const auto& entry) {
      return entry.second % divisor.terms.begin()->second == 0 &&
             std::ranges::includes(entry.first, divisor.terms.begin()->first);
    });
    if (next == rest.terms.end()) return result;
    Monomial left;
    std::ranges::set_difference(next->first, leading, std::back_inserter(left));
    const Polynomial step = term(left, next->second / leadingFactor);
    result += step;
    rest = rest - step * divisor;
  }
}

Expr Polynomial::toExpr(Type type) const {
  const auto number = [&](int64_t value) {
    return isFloat(type) ? real(static_cast<double>(value), type) : integer(value, type);
  };
  std::optional<Expr> sum;
  for (const auto& [monomial, factor] : terms) {
    std::optional<Expr> product;
    if (factor != 1 || monomial.empty()) product = number(factor);
    for (const std::string& name : monomial) {
      const Expr value = cast(type, indexOf(Affine::of(name)));
      product = product ? make(Op::Multiply, {*product, value}) : value;
    }
    sum = sum ? make(Op::Add, {*sum, *product}) : *product;
  }
  return sum.value_or(number(0));
}

Polynomial& Polynomial::operator+=(const Polynomial& other) {
  for (const auto& [monomial, factor] : other.terms) {
    int64_t& mine = terms[monomial];
    mine = checkedAdd(mine, factor);
    if (mine == 0) terms.erase(monomial);
  }
  if (terms.size() > kMostTerms)
    throw Refusal(
        0, "a bound or subscript has too many terms",
        "work out the parts that do not change before the nest, in variables of their own");
  return *this;
}

Polynomial operator*(const Polynomial& a, const Polynomial& b) {
  Polynomial result;
  for (const auto& [left, leftFactor] : a.terms) {
    for (const auto& [right, rightFactor] : b.terms) {
      Polynomial::Monomial both;
      std::ranges::merge(left, right, std::back_inserter(both));
      result += term(std::move(both), checkedMultiply(leftFactor, rightFactor));
    }
  }
  return result;
}

}  // namespace lw
