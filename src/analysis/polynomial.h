#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analysis/sets.h"

namespace lw {

/// A sum of multiples of products of named integers.
struct Polynomial {
  using Monomial = Names;  ///< Sorted; empty for the constant term.
  struct HigherDegreeFirst {
    bool operator()(const Monomial& a, const Monomial& b) const {
      return a.size() != b.size() ? a.size() > b.size() : a < b;
    }
  };
  std::map<Monomial, int64_t, HigherDegreeFirst> terms;  ///< Holds no zero.

  Polynomial() = default;
  Polynomial(int64_t constant);
  Polynomial(const Affine& affine);

  size_t degree() const { return terms.empty() ? 0 : terms.begin()->first.size(); }
  int64_t constant() const;
  /// The highest number of the given names in one term.
  size_t degreeIn(const Names& names) const;
  /// The sum of the terms that hold `name`, each divided by it.
  Polynomial coefficient(const std::string& name) const;
  /// The terms that hold none of the names.
  Polynomial without(const Names& names) const;
  /// Divides as far as the divisor's leading term goes exactly into terms of ours.
  Polynomial quotient(const Polynomial& divisor) const;
  /// Evaluates in `type`.
  Expr toExpr(Type type) const;

  Polynomial& operator+=(const Polynomial& other);
  friend Polynomial operator+(Polynomial a, const Polynomial& b) { return a += b; }
  friend Polynomial operator*(const Polynomial& a, const Polynomial& b);
  friend Polynomial operator-(const Polynomial& a, const Polynomial& b) { return a + b * -1; }
  bool operator==(const Polynomial&) const = default;
};

}  // namespace lw
