#include "schedule/equations.h"

#include <algorithm>
#include <numeric>
#include <set>

namespace lw {
namespace {

/// Independent rows, each with a name that those after it do not use.
class Echelon {
 public:
  explicit Echelon(Names variables) : variables_(std::move(variables)) {}

  /// Returns whether it was independent of the others.
  bool add(Affine row) {
    for (const auto& [pivot, name] : rows_)
      if (row.uses(name)) row = inLowestTerms(cancel(row, pivot, name));
    const auto name = std::ranges::find_if(variables_, [&](auto& v) { return row.uses(v); });
    if (name == variables_.end()) return false;
    rows_.emplace_back(std::move(row), *name);
    return true;
  }

 private:
  Names variables_;
  std::vector<std::pair<Affine, std::string>> rows_;
};

class Solver {
 public:
  Solver(std::vector<Affine> equations, const Names& unknowns) {
    for (const std::string& unknown : unknowns) {
      result_.free.push_back("#" + unknown);
      result_.values[unknown] = Affine::of(result_.free.back());
    }
    result_.leftover = substitute(std::move(equations), result_.values);
  }

  Solutions run() && {
    for (const Affine& equation : result_.leftover) {
      eliminateUnits();
      isolateOne(equation);
    }
    eliminateUnits();
    std::erase(result_.leftover, Affine());
    return std::move(result_);
  }

 private:
  void eliminateUnits() {
    while (std::ranges::any_of(result_.leftover, [&](const Affine& e) { return eliminateBy(e); })) {
    }
  }

  /// Solves the equation for a name whose coefficient is 1 or -1, if it has one.
  bool eliminateBy(const Affine& given) {
    const Affine equation = inLowestTerms(given);
    const auto name = std::ranges::find_if(
        result_.free, [&](const std::string& n) { return std::abs(equation.coefficient(n)) == 1; });
    if (name == result_.free.end()) return false;
    replace(*name, equation.without(*name) * -equation.coefficient(*name));
    result_.free.erase(name);
    return true;
  }

  /// Euclid's algorithm on the coefficients, until one name is left that no earlier equation has.
  void isolateOne(const Affine& equation) {
    for (;;) {
      Names used = result_.free;
      std::erase_if(used,
                    [&](auto& name) { return !equation.uses(name) || fixed_.contains(name); });
      if (used.size() < 2) return fixed_.insert(used.begin(), used.end());
      const std::string least = std::ranges::min(
          used, {}, [&](const std::string& name) { return std::abs(equation.coefficient(name)); });
      Affine value = Affine::of(least);
      for (const std::string& name : used)
        if (name != least)
          value += Affine::of(name) * -(equation.coefficient(name) / equation.coefficient(least));
      replace(least, value);
    }
  }

  void replace(const std::string& name, const Affine& value) {
    const Substitution change = {{name, value}};
    for (Affine& equation : result_.leftover) equation = equation.substitute(change);
    for (auto& entry : result_.values) entry.second = entry.second.substitute(change);
  }

  Solutions result_;
  std::set<std::string> fixed_;
};

}  // namespace

Affine inLowestTerms(Affine equation) {
  int64_t common = equation.constant;
  for (const auto& term : equation.terms) common = std::gcd(common, term.second);
  if (equation.isConstant() || common == 1) return equation;
  for (auto& term : equation.terms) term.second /= common;
  equation.constant /= common;
  return equation;
}

Affine cancel(const Affine& row, const Affine& equation, const std::string& name) {
  const int64_t theirs = equation.coefficient(name), own = row.coefficient(name);
  return row * std::abs(theirs) - equation * (theirs < 0 ? -own : own);
}

Names missingCounters(const std::vector<Affine>& rows, const Names& counters, const Names& others) {
  Names variables = counters;
  variables.insert(variables.end(), others.begin(), others.end());
  Echelon echelon(std::move(variables));
  for (const Affine& row : rows) echelon.add(row);
  Names missing;
  for (const std::string& counter : counters)
    if (echelon.add(Affine::of(counter))) missing.push_back(counter);
  return missing;
}

Solutions solve(std::vector<Affine> equations, const Names& unknowns) {
  return Solver(std::move(equations), unknowns).run();
}

}  // namespace lw
