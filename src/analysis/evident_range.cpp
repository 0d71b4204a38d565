#include "analysis/evident_range.h"

#include <algorithm>

#include "analysis/footprint.h"
#include "analysis/parameters.h"

namespace lw {
namespace {

class RangeFinder {
 public:
  RangeFinder(Model& model, const Scope& scope) : model_(model), scope_(scope) {}

  std::optional<Span> operator()(const Expr& expr) {
    if (const std::optional<Affine> value = affine(expr)) return Span{*value, *value};
    if (keepsValue(expr)) return (*this)(expr[0]);
    const bool mayWrap = isUnsigned(expr.type) || model_.region.signedWraps;
    switch (isFloat(expr.type) ? Op::Call : expr.op) {
      case Op::Select: return choice(expr);
      case Op::Add:
      case Op::Subtract: return mayWrap ? std::nullopt : sum(expr);
      case Op::Divide:
      case Op::ShiftRight: return quotient(expr);
      case Op::Remainder: return remainder(expr);
      case Op::BitAnd: return masked(expr);
      default: return isTruth(expr.op) ? std::optional(Span{0, 1}) : std::nullopt;
    }
  }

 private:
  /// The values that an expression takes in one part of the domain.
  struct Piece {
    Span span;
    Constraints domain;
  };

  static bool isTruth(Op op) {
    return isComparison(op) || op == Op::Not || op == Op::And || op == Op::Or;
  }

  /// Nothing is assumed for the sake of a bound, since an arm that wraps may never be chosen.
  std::optional<Affine> affine(const Expr& expr) {
    IntegerReader reader(model_, scope_);
    const std::optional<Affine> value = reader.affine(expr);
    return reader.cannotWrap(scope_.domain) ? value : std::nullopt;
  }

  std::optional<Affine> invariant(const Expr& expr) {
    const std::optional<Affine> value = affine(expr);
    return value && Polynomial(*value).degreeIn(scope_.iterators) == 0 ? value : std::nullopt;
  }

  /// A divisor or mask, assumed to be at least `least`.
  std::optional<Affine> invariantFrom(const Expr& expr, int64_t least) {
    std::optional<Affine> value = invariant(expr);
    if (!value || value->isConstant())
      return value && value->constant >= least ? value : std::nullopt;
    assume(model_, make(Op::GreaterEqual, {indexOf(*value), indexOf(least)}));
    return value;
  }

  bool addPieces(const Expr& expr, std::vector<Piece>& pieces) {
    if (keepsValue(expr)) return addPieces(expr[0], pieces);
    if (expr.op != Op::Select) {
      const std::optional<Span> span = (*this)(expr);
      if (span) pieces.push_back({*span, scope_.domain});
      return span.has_value();
    }
    return std::ranges::all_of(std::array{true, false}, [&](bool truth) {
      IntegerReader reader(model_, scope_);
      const std::optional<Constraints> narrowing = reader.condition(expr[0], truth);
      Scope inside = scope_;
      if (narrowing && reader.cannotWrap(scope_.domain))
        inside.domain = join(inside.domain, *narrowing);
      return RangeFinder(model_, inside).addPieces(expr[truth ? 1 : 2], pieces);
    });
  }

  std::optional<Span> choice(const Expr& expr) {
    std::vector<Piece> pieces;
    if (!addPieces(expr, pieces)) return std::nullopt;
    Span span = pieces[0].span;
    for (const auto& [other, domain] : pieces) {
      if (other.least.terms != span.least.terms || other.most.terms != span.most.terms ||
          domain != scope_.domain)
        return extremesOf(pieces);
      span = {std::min(span.least, other.least), std::max(span.most, other.most)};
    }
    return span;
  }

  /// As parameters.
  Span extremesOf(const std::vector<Piece>& pieces) {
    std::vector<Box> boxes;
    boxes.reserve(pieces.size());
    for (const auto& [span, domain] : pieces)
      boxes.push_back(boxAround({span}, domain, scope_.iterators));
    const Box hull = hullOf(boxes);
    const auto end = [&](const Expr& value) {
      if (value.op == Op::Index) return value.index;
      return deriveParameter(model_, make(Op::Select, {hull.isOccupied, value, indexOf(0)}));
    };
    return {end(hull.first[0]), end(hull.last[0])};
  }

  std::optional<Span> sum(const Expr& expr) {
    const std::optional<Span> a = (*this)(expr[0]), b = (*this)(expr[1]);
    if (!a || !b) return std::nullopt;
    if (expr.op == Op::Add) return Span{a->least + b->least, a->most + b->most};
    return Span{a->least - b->most, a->most - b->least};
  }

  std::optional<Span> quotient(const Expr& expr) {
    const bool shifts = expr.op == Op::ShiftRight;
    if (shifts && (expr[1].op != Op::Constant || expr[1].bits > 62)) return std::nullopt;
    const std::optional<Span> dividend = (*this)(expr[0]);
    const auto divisor = dividend ? invariantFrom(expr[1], shifts ? 0 : 1) : std::nullopt;
    if (!divisor) return std::nullopt;
    // Parameters are worked out before the assumptions are tested.
    const Expr safe = shifts ? indexOf(*divisor) : make(Op::Max, {indexOf(*divisor), indexOf(1)});
    const auto divide = [&](const Affine& value) {
      return deriveParameter(model_, make(expr.op, {indexOf(value), safe}));
    };
    const auto [least, most] = extremesOf({{*dividend, scope_.domain}});
    return Span{divide(least), divide(most)};
  }

  std::optional<Span> remainder(const Expr& expr) {
    const auto dividend = isUnsigned(expr.type) ? Span{} : (*this)(expr[0]);
    const auto divisor = dividend ? invariantFrom(expr[1], 1) : std::nullopt;
    if (!divisor) return std::nullopt;
    const Affine least = extremesOf({{*dividend, scope_.domain}}).least;
    if (least.isConstant() && least.constant >= 0) return Span{0, *divisor - 1};
    const Expr negative = make(Op::Max, {indexOf(least), indexOf(1 - *divisor)});
    return Span{deriveParameter(model_, make(Op::Min, {negative, indexOf(0)})), *divisor - 1};
  }

  std::optional<Span> masked(const Expr& expr) {
    for (const Expr& operand : {expr[1], expr[0]})
      if (const std::optional<Affine> mask = invariantFrom(operand, 0)) return Span{0, *mask};
    return std::nullopt;
  }

  Model& model_;
  const Scope& scope_;
};

}  // namespace

std::optional<Span> evidentRange(Model& model, const Scope& scope, const Expr& expr) {
  return RangeFinder(model, scope)(expr);
}

}  // namespace lw
