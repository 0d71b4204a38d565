#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "ir/expr.h"

namespace lw {

/// Where the elements of an array lie.
struct Layout {
  std::vector<Affine> strides;
  bool rowPointers = false;
};

/// Prints expressions as C that is valid C++ too. An integer Variable may be declared `long`.
struct ScalarText {
  /// An array with no entry has one subscript.
  std::map<std::string, Layout> layouts;
  /// Whether signed arithmetic wraps. A sum that is regrouped may overflow where the source did
  /// not.
  bool wraps = true;
  /// If set, turns the part of an element's offset that is not constant into a name.
  std::function<std::string(const std::string&)> nameOffset;

  std::string operator()(const Expr& expr) const;
  /// In parentheses, where an operator could split it.
  std::string operand(const Expr& expr) const;

 private:
  std::string element(const Expr& load) const;
  std::string arithmetic(const Expr& expr) const;
};

/// Whether the operator can overflow a signed type, and gives the same bits on an unsigned one.
bool mayOverflow(const Expr& expr);

}  // namespace lw
