#include "analysis/parameters.h"

#include <fmt/core.h>

#include <algorithm>

namespace lw {
namespace {

struct Interval {
  int64_t least, most;
};

/// Values of 64-bit types stay far from their ends; see kLargestParameter.
Interval rangeOf(Type type) {
  if (bytesOf(type) == 8) return {isUnsigned(type) ? 0 : -kLargestParameter, kLargestParameter};
  const int64_t count = int64_t{1} << (8 * bytesOf(type));
  return isUnsigned(type) ? Interval{0, count - 1} : Interval{-count / 2, count / 2 - 1};
}

void assumeWithin(Model& model, const Expr& least, const Expr& most, Interval range) {
  const auto bound = [&](int64_t value) { return Polynomial(value).toExpr(least.type); };
  assume(model, make(Op::And, {make(Op::GreaterEqual, {least, bound(range.least)}),
                               make(Op::LessEqual, {most, bound(range.most)})}));
}

/// What the types of the parameters in `set` say of them.
Constraints typeRanges(const Model& model, const Constraints& set) {
  Constraints known;
  for (const Scalar& scalar : model.region.scalars) {
    if (!model.parameters.contains(scalar.name)) continue;
    if (std::ranges::none_of(set, [&](const Affine& c) { return c.uses(scalar.name); })) continue;
    const auto [least, most] = rangeOf(scalar.type);
    known = join(known, {Affine::of(scalar.name) - least, most - Affine::of(scalar.name)});
  }
  return known;
}

/// Bounds each iterator's term apart, in floating point.
void assumeProductFits(Model& model, const Polynomial& value, Interval range,
                       const Constraints& domain, const Names& iterators) {
  Expr least = value.without(iterators).toExpr(Type::F64), most = least;
  for (const std::string& iterator : iterators) {
    if (value.degreeIn({iterator}) == 0) continue;
    const Expr factor = value.coefficient(iterator).toExpr(Type::F64);
    const Expr first = minimum(Affine::of(iterator), domain, iterators);
    const Expr last = maximum(Affine::of(iterator), domain, iterators);
    const auto add = [&](const Expr& sum, const Expr& ifRising, const Expr& ifFalling) {
      const Expr rises = make(Op::Greater, {factor, real(0, Type::F64)});
      const Expr end = cast(Type::F64, make(Op::Select, {rises, ifRising, ifFalling}));
      return make(Op::Add, {sum, make(Op::Multiply, {factor, end})});
    };
    least = add(least, first, last);
    most = add(most, last, first);
  }
  assumeWithin(model, least, most, range);
}

}  // namespace

void assume(Model& model, const Expr& condition) {
  if (std::ranges::count(model.assumptions, condition) == 0) model.assumptions.push_back(condition);
}

void assumeNever(Model& model, const Constraints& set, const Names& iterators) {
  if (!isEmpty(join(set, typeRanges(model, set))))
    assume(model, make(Op::Not, {isOccupied(set, iterators)}));
}

void assumeNegative(Model& model, const Polynomial& value, const Constraints& domain,
                    const Names& iterators) {
  assumeProductFits(model, value, {-kLargestParameter, -1}, domain, iterators);
}

Affine useParameter(Model& model, const Scalar& scalar) {
  const Expr value = indexOf(Affine::of(scalar.name));
  if (model.parameters.insert(scalar.name).second && bytesOf(scalar.type) == 8)
    assumeWithin(model, value, value, rangeOf(scalar.type));
  return value.index;
}

Affine deriveParameter(Model& model, const Expr& value) {
  const Expr wide = cast(Type::I64, value);
  if (wide.op == Op::Index) return wide.index;
  const auto known = std::ranges::find(model.derived, wide, &Definition::value);
  if (known != model.derived.end()) return Affine::of(known->name);
  model.derived.push_back({fmt::format("lw_p{}", model.derived.size()), wide});
  const Expr result = indexOf(Affine::of(model.derived.back().name));
  if (bytesOf(value.type) == 8) assumeWithin(model, result, result, rangeOf(value.type));
  return result.index;
}

Affine linearise(Model& model, const Polynomial& value) {
  Affine result;
  for (const auto& [monomial, factor] : value.terms) {
    if (monomial.size() < 2) {
      result += (monomial.empty() ? Affine(1) : Affine::of(monomial[0])) * factor;
      continue;
    }
    Polynomial product;
    product.terms[monomial] = 1;
    const Expr estimate = product.toExpr(Type::F64);
    assumeWithin(model, estimate, estimate, rangeOf(Type::I64));
    result += deriveParameter(model, cast(Type::I64, product.toExpr(Type::U64))) * factor;
  }
  return result;
}

void assumeFits(Model& model, const Polynomial& value, Type type, const Constraints& domain,
                const Names& iterators) {
  if (type == Type::I64) return;
  const Interval range = rangeOf(type);
  if ((value - value.without(iterators)).degree() > 1)
    return assumeProductFits(model, value, range, domain, iterators);
  const Affine affine = linearise(model, value);
  assumeNever(model, join(domain, {range.least - 1 - affine}), iterators);
  if (type != Type::U64) assumeNever(model, join(domain, {affine - range.most - 1}), iterators);
}

bool alwaysFits(Model& model, const Polynomial& value, Type type, const Constraints& domain) {
  if (type == Type::I64) return true;
  if (value.degree() > 1) return false;
  const auto [least, most] = rangeOf(type);
  const Affine affine = linearise(model, value);
  const Constraints known = join(domain, typeRanges(model, join(domain, {affine})));
  return implies(known, affine - least) && (type == Type::U64 || implies(known, most - affine));
}

Substitution lastIteration(Model& model, Constraints domain, const Names& iterators) {
  Substitution last;
  for (auto iterator = iterators.begin(); iterator != iterators.end(); ++iterator) {
    const Names remaining(iterator, iterators.end());
    last[*iterator] = deriveParameter(model, maximum(Affine::of(*iterator), domain, remaining));
    domain = substitute(domain, last);
  }
  return last;
}

}  // namespace lw
