#include "triton/survey/unknowns.h"

#include <algorithm>

#include "support/error.h"

namespace lw::triton {
namespace {

std::string nameOf(Unknowns::Kind kind, size_t number) {
  return static_cast<char>(kind) + std::to_string(number);
}

bool isOfKind(const std::string& name, Unknowns::Kind kind) {
  return name.starts_with(static_cast<char>(kind));
}

}  // namespace

bool dividesTerms(int64_t divisor, const Affine& sum) {
  return divisor > 0 &&
         std::ranges::all_of(sum.terms, [&](auto& term) { return term.second % divisor == 0; });
}

Affine Unknowns::lane(size_t axis) { return Affine::of(nameOf(Kind::Lane, axis)); }

bool Unknowns::isUniform(const Affine& sum) {
  return std::ranges::none_of(sum.terms, [](auto& term) {
    return isOfKind(term.first, Kind::Lane) || isOfKind(term.first, Kind::Tangle);
  });
}

std::optional<int64_t> Unknowns::slopeOf(const Affine& sum) {
  for (const auto& [name, factor] : sum.terms)
    if (isOfKind(name, Kind::Lane) && isUniform(sum.without(name))) return factor;
  return std::nullopt;
}

Affine Unknowns::fresh(Kind kind, std::optional<int64_t> count) {
  const std::string name = nameOf(kind, named_++);
  if (count) counts_[name] = *count;
  return Affine::of(name);
}

Affine Unknowns::turn(const std::vector<Affine>& distances, int64_t step) {
  std::optional<int64_t> count;
  for (const Affine& distance : distances)
    if (const std::optional<Interval> interval = intervalOf(distance))
      count = std::min(interval->high > 0 ? (interval->high - 1) / step + 1 : 0,
                       count.value_or(INT64_MAX));
  const bool isEven = std::ranges::any_of(distances, &Affine::isConstant);
  return fresh(isEven ? Kind::Turn : Kind::RaggedTurn, count);
}

std::optional<Affine> Unknowns::combine(const std::string& name, const Affine& a,
                                        const Affine& b) try {
  if (name == "addi" || name == "addptr") return a + b;
  if (name == "subi") return a - b;
  if (name == "muli" && a.isConstant()) return b * a.constant;
  if (name == "muli" && b.isConstant()) return a * b.constant;
  if (name.starts_with("sh") && b.isConstant() && b.constant >= 0 && b.constant < 62)
    return combine(name == "shli" ? "muli" : "divsi", a, int64_t{1} << b.constant);
  if (name.starts_with("div") && b.isConstant() && dividesTerms(b.constant, a)) {
    Affine quotient =
        a.isConstant() ? a.constant / b.constant : floorDivide(a.constant, b.constant);
    for (const auto& [unknown, factor] : a.terms) quotient.terms[unknown] = factor / b.constant;
    return quotient;
  }
  // Offsets that wrap round at an extent still show how they advance.
  if (name.starts_with("rem") && !isUniform(a) && isUniform(b)) return a + fresh(Kind::Tangle);
  return between(name, a, b);
} catch (const Refusal&) {
  return std::nullopt;
}

std::optional<Unknowns::Interval> Unknowns::intervalOf(const Affine& sum) const try {
  Interval interval{sum.constant, sum.constant};
  for (const auto& [name, factor] : sum.terms) {
    const auto count = counts_.find(name);
    if (count == counts_.end()) return std::nullopt;
    int64_t& end = factor < 0 ? interval.low : interval.high;
    end = checkedAdd(end, checkedMultiply(factor, std::max<int64_t>(count->second - 1, 0)));
  }
  return interval;
} catch (const Refusal&) {
  return std::nullopt;
}

/// An unknown for all that lies between the least and the greatest result.
std::optional<Affine> Unknowns::between(const std::string& name, const Affine& a, const Affine& b) {
  const std::optional<Interval> x = intervalOf(a), y = intervalOf(b);
  if (!x || !y) return std::nullopt;
  const bool areConstant = a.isConstant() && b.isConstant(), divides = x->low >= 0 && y->high > 0;
  Interval result{};
  if (name.starts_with("min"))
    result = {std::min(x->low, y->low), std::min(x->high, y->high)};
  else if (name.starts_with("max"))
    result = {std::max(x->low, y->low), std::max(x->high, y->high)};
  else if (name.starts_with("div") && divides)
    result = {x->low / y->high, x->high / std::max<int64_t>(y->low, 1)};
  else if (name.starts_with("rem") && divides)
    result = {areConstant ? x->low % y->low : 0, std::min(x->high, y->high - 1)};
  else
    return std::nullopt;
  if (areConstant) return result.low;
  return fresh(Kind::Number, (Affine(result.high) - result.low + 1).constant) + result.low;
}

}  // namespace lw::triton
