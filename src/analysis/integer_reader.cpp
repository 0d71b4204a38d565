#include "analysis/integer_reader.h"

#include <algorithm>

#include "analysis/parameters.h"

namespace lw {
namespace {

constexpr char kUnknownMark = '?';

std::string nameOfUnknown(const Expr& expr) { return kUnknownMark + toString(expr); }

bool hasUnknown(const Polynomial& value) {
  return std::ranges::any_of(value.terms, [](const auto& term) {
    return std::ranges::any_of(term.first, [](auto& name) { return name[0] == kUnknownMark; });
  });
}

bool isDivision(const Expr& expr) { return expr.op == Op::Divide || expr.op == Op::Remainder; }

/// The member of a constant's class modulo its type's size that is nearest to zero.
int64_t nearestResidue(const Expr& constant) {
  const int unused = 64 - 8 * bytesOf(constant.type);
  return static_cast<int64_t>(static_cast<uint64_t>(constant.bits) << unused) >> unused;
}

bool termsAreMultiples(const Affine& value, int64_t step) {
  return std::ranges::all_of(value.terms,
                             [&](const auto& term) { return term.second % step == 0; });
}

QuasiAffine scaled(QuasiAffine value, int64_t factor) {
  value.rest = value.rest * factor;
  value.factor = checkedMultiply(value.factor, factor);
  return value;
}

std::optional<QuasiAffine> sumOf(QuasiAffine a, QuasiAffine b) {
  if (a.factor == 0) std::swap(a, b);
  if (b.factor != 0) return std::nullopt;
  a.rest += b.rest;
  return a;
}

}  // namespace

Affine unknownPartOf(Affine value) {
  std::erase_if(value.terms, [](const auto& term) { return term.first[0] != kUnknownMark; });
  return value - value.constant;
}

bool keepsValue(const Expr& expr) {
  if (expr.op != Op::Cast || isFloat(expr.type) || isFloat(expr[0].type)) return false;
  return bytesOf(expr.type) > bytesOf(expr[0].type) &&
         (isUnsigned(expr[0].type) || !isUnsigned(expr.type));
}

std::vector<Expr> conjunctsOf(const Expr& condition) {
  const bool isNot = condition.op == Op::Not;
  if (isNot && condition[0].op == Op::Not) return conjunctsOf(condition[0][0]);
  const Expr& joined = isNot ? condition[0] : condition;
  if (joined.op != (isNot ? Op::Or : Op::And)) return {condition};
  std::vector<Expr> parts;
  for (const Expr& operand : joined.operands)
    std::ranges::move(conjunctsOf(isNot ? make(Op::Not, {operand}) : operand),
                      std::back_inserter(parts));
  return parts;
}

bool QuasiAffine::isMultipleOf(int64_t step) const {
  return termsAreMultiples(rest, step) && rest.constant % step == 0 && factor % step == 0;
}

std::optional<Affine> QuasiAffine::atLeast(int64_t least) const {
  Affine slack = rest - least;
  if (factor == 0) return slack;
  const int64_t size = std::abs(factor);
  if (!termsAreMultiples(slack, size)) return std::nullopt;
  for (auto& term : slack.terms) term.second /= size;
  slack.constant = floorDivide(slack.constant, size);
  return slack * divisor + (factor > 0 ? dividend : divisor - 1 - dividend);
}

std::optional<Polynomial> IntegerReader::subscript(const Expr& expr) {
  return bytesOf(expr.type) == 8 ? modular(expr) : exact(expr);
}

std::optional<Affine> IntegerReader::affine(const Expr& expr) {
  const std::optional<Polynomial> value = exact(expr);
  if (!value || (*value - value->without(variables())).degree() > 1) return std::nullopt;
  return linearise(model_, *value);
}

std::optional<QuasiAffine> IntegerReader::difference(const Expr& a, const Expr& b) {
  const auto first = quasiAffine(a), second = quasiAffine(b);
  if (!first || !second) return std::nullopt;
  return sumOf(*first, scaled(*second, -1));
}

std::optional<QuasiAffine> IntegerReader::quasiAffine(const Expr& expr) {
  if (const std::optional<Affine> value = affine(expr)) return QuasiAffine{*value};
  if (keepsValue(expr)) return quasiAffine(expr[0]);
  if (expr.op == Op::Divide && !isFloat(expr.type) && expr[1].op == Op::Constant &&
      expr[1].bits > 0) {
    const std::optional<Affine> dividend = affine(expr[0]);
    if (!dividend || hasUnknown(*dividend)) return std::nullopt;
    mustFit_.emplace_back(*dividend, Type::U64);  // C rounds a negative one the other way.
    return QuasiAffine{0, 1, *dividend, expr[1].bits};
  }
  if (isFloat(expr.type) || isUnsigned(expr.type) || model_.region.signedWraps) return std::nullopt;
  if (expr.op == Op::Subtract) return difference(expr[0], expr[1]);
  if (expr.op != Op::Add && expr.op != Op::Multiply) return std::nullopt;
  auto a = quasiAffine(expr[0]), b = quasiAffine(expr[1]);
  if (!a || !b) return std::nullopt;
  if (expr.op == Op::Add) return sumOf(*a, *b);
  if (a->factor == 0) std::swap(a, b);
  if (b->factor != 0 || !b->rest.isConstant()) return std::nullopt;
  return scaled(*a, b->rest.constant);
}

std::optional<std::vector<Affine>> IntegerReader::candidates(const Expr& expr, bool ofMaximum) {
  if (keepsValue(expr)) return candidates(expr[0], ofMaximum);
  if (expr.op == Op::Select && expr[0].op >= Op::Less && expr[0].op <= Op::GreaterEqual) {
    const Expr& test = expr[0];
    const bool inOrder = test[0] == expr[1] && test[1] == expr[2];
    const bool crossed = test[0] == expr[2] && test[1] == expr[1];
    const bool takesGreater = (test.op >= Op::Greater) == inOrder;
    if ((inOrder || crossed) && takesGreater == ofMaximum) {
      const auto a = candidates(expr[1], ofMaximum), b = candidates(expr[2], ofMaximum);
      if (a && b) return join(*a, *b);
    }
  }
  if (const std::optional<Affine> value = affine(expr)) return std::vector{*value};
  return std::nullopt;
}

std::optional<Constraints> IntegerReader::condition(const Expr& expr, bool truth) {
  if (expr.op == Op::Not) return condition(expr[0], !truth);
  const auto isData = [&](const Expr& e) {
    return e.op == Op::Load ||
           (e.op == Op::Variable && !scope_.counters.contains(e.name) && !findParameter(e.name));
  };
  if (!unknowns_ && anyOf(expr, isData)) return std::nullopt;
  const auto both = [](const auto& a, const auto& b) -> std::optional<Constraints> {
    if (a && b) return join(*a, *b);
    return std::nullopt;
  };
  const size_t pending = mustFit_.size();
  std::optional<Constraints> result;
  if (expr.op == (truth ? Op::And : Op::Or)) {
    const auto first = condition(expr[0], truth);
    result = both(first, condition(expr[1], truth));
  } else if (expr.op == (truth ? Op::Equal : Op::NotEqual)) {
    const auto first = atMost(expr[0], expr[1], 0);
    result = both(first, atMost(expr[1], expr[0], 0));
  } else if (expr.op == (truth ? Op::NotEqual : Op::Equal)) {
    result = unequal(expr[0], expr[1]);
  } else if (expr.op >= Op::Less && expr.op <= Op::GreaterEqual) {
    const bool rising = (expr.op <= Op::LessEqual) == truth;
    const bool strictly = (expr.op == Op::Less || expr.op == Op::Greater) == truth;
    result = atMost(expr[rising ? 0 : 1], expr[rising ? 1 : 0], strictly ? 1 : 0);
  }
  if (result) return result;
  mustFit_.resize(pending);
  const std::optional<Polynomial> isFalse = invariant(make(Op::Not, {expr}));
  if (!isFalse) return std::nullopt;
  const Affine flag = linearise(model_, *isFalse);
  return Constraints{truth ? -flag : flag - 1};
}

std::optional<Polynomial> IntegerReader::margin(const Expr& expr, bool truth) {
  if (expr.op == Op::Not) return margin(expr[0], !truth);
  if (expr.op < Op::Less || expr.op > Op::GreaterEqual) return std::nullopt;
  const bool rising = (expr.op <= Op::LessEqual) == truth;
  const bool strictly = (expr.op == Op::Less || expr.op == Op::Greater) == truth;
  const auto low = exact(expr[rising ? 0 : 1]), high = exact(expr[rising ? 1 : 0]);
  if (!low || !high) return std::nullopt;
  return *low - *high - Polynomial(strictly ? 0 : 1);
}

/// `c != 0` is `c > 0` where `c` is never negative.
std::optional<Constraints> IntegerReader::unequal(const Expr& a, const Expr& b) {
  const std::optional<Affine> first = affine(a), second = affine(b);
  if (!first || !second) return std::nullopt;
  for (const Affine& distance : {*first - *second, *second - *first})
    if (implies(scope_.domain, distance)) return Constraints{distance - 1};
  return std::nullopt;
}

Constraints IntegerReader::facts(const Expr& expr) {
  takesProducts_ = false;
  Constraints facts = condition(expr, true).value_or(Constraints());
  std::erase_if(facts, [](const Affine& fact) { return unknownPartOf(fact).isConstant(); });
  return facts.empty() || cannotWrap(scope_.domain) ? facts : Constraints();
}

bool IntegerReader::cannotWrap(const Constraints& domain) const {
  return std::ranges::all_of(mustFit_, [&](const auto& entry) {
    return alwaysFits(model_, entry.first, entry.second, domain);
  });
}

void IntegerReader::assumeNoWrap(const Constraints& domain, const Substitution& shift) {
  for (const auto& [value, type] : mustFit_) {
    Polynomial shifted = value;
    for (const auto& [name, replacement] : shift)
      shifted += value.coefficient(name) * (replacement - Affine::of(name));
    assumeFits(model_, shifted, type, domain, scope_.iterators);
  }
}

std::optional<Polynomial> IntegerReader::exact(const Expr& expr) {
  if (isFloat(expr.type)) return std::nullopt;
  if (keepsValue(expr)) return exact(expr[0]);
  if (expr.op == Op::Constant) {
    if (expr.type == Type::U64 && expr.bits < 0) return std::nullopt;
    return Polynomial(expr.bits);
  }
  // An unknown is an I64, which a U64 may not fit.
  const auto ifItFits = [&](std::optional<Polynomial> value) {
    return value && expr.type == Type::U64 && hasUnknown(*value) ? std::nullopt : std::move(value);
  };
  if (expr.op == Op::Variable || expr.op == Op::Index) return ifItFits(modular(expr));
  if (unknowns_ && unknowns_->contains(nameOfUnknown(expr))) return ifItFits(unknown(expr));
  const bool mayWrap = isUnsigned(expr.type) || model_.region.signedWraps || expr.op == Op::Cast ||
                       expr.op == Op::ShiftLeft;
  const size_t pending = mustFit_.size();
  if (std::optional<Polynomial> value = ring(expr, !mayWrap)) {
    if (!mayWrap) return value;
    if (!hasUnknown(*value)) {
      mustFit_.emplace_back(*value, expr.type);
      return value;
    }
  }
  mustFit_.resize(pending);
  if (std::optional<Polynomial> value = invariant(expr)) return value;
  return ifItFits(unknown(expr));
}

std::optional<Polynomial> IntegerReader::modular(const Expr& expr) {
  if (isFloat(expr.type)) return std::nullopt;
  if (expr.op == Op::Constant) return Polynomial(nearestResidue(expr));
  if (expr.op == Op::Index) return expr.index;
  if (expr.op == Op::Variable) {
    const auto counter = scope_.counters.find(expr.name);
    if (counter != scope_.counters.end()) return counter->second;
    if (const Scalar* scalar = findParameter(expr.name)) return useParameter(model_, *scalar);
    return unknown(expr);
  }
  if (unknowns_ && unknowns_->contains(nameOfUnknown(expr))) return unknown(expr);
  const size_t pending = mustFit_.size();
  if (std::optional<Polynomial> value = ring(expr, false)) return value;
  mustFit_.resize(pending);
  if (std::optional<Polynomial> value = invariant(expr)) return value;
  return unknown(expr);
}

std::optional<Polynomial> IntegerReader::unknown(const Expr& expr) {
  if (!unknowns_) return std::nullopt;
  return Affine::of(unknowns_->try_emplace(nameOfUnknown(expr), expr).first->first);
}

/// The operators that commute with wrapping around.
std::optional<Polynomial> IntegerReader::ring(const Expr& expr, bool exactly) {
  const auto operand = [&](size_t i) { return exactly ? exact(expr[i]) : modular(expr[i]); };
  if (expr.op == Op::Cast)
    return bytesOf(expr[0].type) < bytesOf(expr.type) ? exact(expr[0]) : modular(expr[0]);
  const bool isShift = expr.op == Op::ShiftLeft && expr[1].op == Op::Constant &&
                       expr[1].bits >= 0 && expr[1].bits < 31;
  if (!isShift && expr.op != Op::Negate && expr.op != Op::Add && expr.op != Op::Subtract &&
      expr.op != Op::Multiply)
    return std::nullopt;
  const std::optional<Polynomial> a = operand(0);
  if (!a) return std::nullopt;
  if (expr.op == Op::Negate) return *a * -1;
  if (isShift) return *a * (int64_t{1} << expr[1].bits);
  const std::optional<Polynomial> b = operand(1);
  if (!b) return std::nullopt;
  if (expr.op != Op::Multiply) return expr.op == Op::Add ? *a + *b : *a - *b;
  const Names moving = variables();
  const size_t degree = a->degreeIn(moving) + b->degreeIn(moving);
  if (degree > 1 || (degree == 1 && !takesProducts_ && a->degree() > 0 && b->degree() > 0))
    return std::nullopt;
  return *a * *b;
}

/// Any integer expression over the parameters alone becomes a parameter itself.
std::optional<Polynomial> IntegerReader::invariant(const Expr& expr) {
  if (anyOf(expr, [&](const Expr& e) {
        return isFloat(e.type) || e.op == Op::Load || e.op == Op::Index ||
               (e.op == Op::Variable && !findParameter(e.name));
      }))
    return std::nullopt;
  const std::function<std::optional<Expr>(const Expr&)> hoist =
      [&](const Expr& e) -> std::optional<Expr> {
    if (e.op == Op::Variable)
      return cast(e.type, indexOf(useParameter(model_, *findParameter(e.name))));
    if (!isDivision(e) || (e[1].op == Op::Constant && e[1].bits > 0)) return std::nullopt;
    // The loops might never have divided, so we must not trap.
    const Expr divisor = rewrite(e[1], hoist), zero = integer(0, e.type);
    const Expr isSafe = make(Op::Greater, {divisor, zero});
    assume(model_, isSafe);
    return make(Op::Select, {isSafe, make(e.op, {rewrite(e[0], hoist), divisor}), zero});
  };
  return deriveParameter(model_, rewrite(expr, hoist));
}

/// low + gap <= high
std::optional<Constraints> IntegerReader::atMost(const Expr& low, const Expr& high, int64_t gap) {
  const auto lows = candidates(low, true), highs = candidates(high, false);
  if (!lows || !highs) {
    const std::optional<QuasiAffine> room = difference(high, low);
    const std::optional<Affine> bound = room ? room->atLeast(gap) : std::nullopt;
    return bound ? std::optional(Constraints{*bound}) : std::nullopt;
  }
  Constraints result;
  for (const Affine& a : *lows)
    for (const Affine& b : *highs) result.push_back(b - a - gap);
  return result;
}

const Scalar* IntegerReader::findParameter(const std::string& name) const {
  const Scalar* scalar = findScalar(model_.region, name);
  return scalar && !scalar->written && !isFloat(scalar->type) ? scalar : nullptr;
}

Names IntegerReader::variables() const {
  Names names = scope_.iterators;
  if (unknowns_)
    for (const auto& entry : *unknowns_) names.push_back(entry.first);
  return names;
}

}  // namespace lw
