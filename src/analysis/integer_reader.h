#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analysis/model.h"
#include "analysis/polynomial.h"

namespace lw {

/// The loops around a statement, as far as they have been read.
struct Scope {
  Names iterators;
  std::vector<int> loops;
  Constraints domain;
  std::map<std::string, Affine> counters;  ///< Each loop counter in terms of the iterators.
};

/// rest + factor * floor(dividend / divisor), as in the bound of `for (j = 0; j < i / 2; j++)`.
struct QuasiAffine {
  Affine rest;
  int64_t factor = 0;
  Affine dividend;
  int64_t divisor = 1;

  bool isMultipleOf(int64_t step) const;
  /// The constraint under which the value is at least `least`, if there is one.
  std::optional<Affine> atLeast(int64_t least) const;
};

/// Integers that are not affine, by the names that stand for them in readings.
using Unknowns = std::map<std::string, Expr>;

/// The terms that name unknowns.
Affine unknownPartOf(Affine value);

/// Whether it is a conversion to an integer type that holds every value of its operand's.
bool keepsValue(const Expr& expr);

/// The conditions that must all hold for this one to, in the order in which they are tested.
std::vector<Expr> conjunctsOf(const Expr& condition);

/// Reads C's integer expressions as mathematical ones, over a scope's iterators and the model's
/// parameters. Each function gives nothing where there is no such reading. A reading holds only
/// if nothing wraps around: call assumeNoWrap() for the points at which it is used.
class IntegerReader {
 public:
  /// With `unknowns`, a part that has no reading is added to them, and counts as an iterator.
  IntegerReader(Model& model, const Scope& scope, Unknowns* unknowns = nullptr)
      : model_(model), scope_(scope), unknowns_(unknowns) {}

  /// Linear in the iterators, and right modulo 2^64, as addresses are.
  std::optional<Polynomial> subscript(const Expr& expr);
  std::optional<Affine> affine(const Expr& expr);
  /// a - b, where one of them may divide by a constant once.
  std::optional<QuasiAffine> difference(const Expr& a, const Expr& b);
  /// The candidates of a maximum (or minimum) written with `?:`; one for any other expression.
  std::optional<std::vector<Affine>> candidates(const Expr& expr, bool ofMaximum);
  /// The points at which `expr` has the given truth, if they are convex.
  std::optional<Constraints> condition(const Expr& expr, bool truth);

  /// A value that is negative exactly where the comparison `expr` has the given truth.
  std::optional<Polynomial> margin(const Expr& expr, bool truth);

  /// What the truth of `expr` says of unknowns. It needs no assumption.
  Constraints facts(const Expr& expr);

  void assumeNoWrap(const Constraints& domain, const Substitution& shift = {});
  /// Whether assumeNoWrap() would have nothing to assume.
  bool cannotWrap(const Constraints& domain) const;

 private:
  std::optional<Polynomial> exact(const Expr& expr);
  std::optional<Polynomial> modular(const Expr& expr);
  std::optional<Polynomial> ring(const Expr& expr, bool exactly);
  std::optional<Polynomial> invariant(const Expr& expr);
  std::optional<Polynomial> unknown(const Expr& expr);
  std::optional<Constraints> unequal(const Expr& a, const Expr& b);
  std::optional<QuasiAffine> quasiAffine(const Expr& expr);
  std::optional<Constraints> atMost(const Expr& low, const Expr& high, int64_t gap);
  const Scalar* findParameter(const std::string& name) const;
  Names variables() const;

  Model& model_;
  const Scope& scope_;
  Unknowns* unknowns_;
  bool takesProducts_ = true;  ///< Whether an iterator may be multiplied by a parameter.
  std::vector<std::pair<Polynomial, Type>> mustFit_;
};

}  // namespace lw
