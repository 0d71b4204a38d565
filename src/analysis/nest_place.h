#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analysis/integer_reader.h"
#include "analysis/subscripts.h"

namespace lw {

/// What holds at a place in a region that is being modelled. Expressions are the region's, unless
/// they are said to be the model's.
struct NestPlace {
  /// An expression that has the value of a variable.
  struct Formula {
    Expr value;
    bool isInlined = false;  ///< Whether subscripts and conditions use it in the variable's stead.
    size_t conditions = 0;   ///< How many there were where it was assigned.
  };

  /// The counter of a loop whose length is not affine: `first + steps`.
  struct DataCounter {
    Expr first;  ///< The model's; I64.
    Affine steps;
    std::optional<Span> hull;  ///< The least and the greatest value that it ever takes.
    size_t depth = 0, constraints = 0, conditions = 0;  ///< How many its body starts with.
  };

  Scope scope;
  std::optional<Expr> guard;  ///< The model's.
  std::vector<Limit> limits;
  bool isShared = false;  ///< Whether OpenMP asserts that a loop around it is parallel.

  std::map<std::string, Formula> formulas;
  std::map<std::string, DataCounter> dataCounters;

  /// All that must be true, beside the domain, to get here; with all formulas put in. One is absent
  /// if it cannot be worked out before the loops.
  std::vector<std::optional<Expr>> conditions;
  std::vector<Expr> truths;  ///< Conditions that still hold, with the inlined formulas put in.

  Expr withInlinedFormulas(const Expr& expr) const;
  Expr withAllFormulas(const Expr& expr) const;

  /// Drops all that rests on a variable's value.
  void forget(const std::string& name);
  void forgetAssignedIn(const Block& block);

  void addGuard(const Expr& condition);
};

bool mentions(const Expr& expr, const std::string& variable);

}  // namespace lw
