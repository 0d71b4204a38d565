#pragma once

#include <set>
#include <string>

#include "codegen/scalar_text.h"

namespace lw {

/// The name that stands for the number of a lane, in the subscripts of a vector's expression.
inline const std::string kLane = "#lane";

/// Prints expressions on GNU C's vector types. What has no vector form is worked out lane by lane.
struct VectorText {
  const ScalarText& scalar;
  int lanes = 2;
  std::set<std::string> registers;  ///< The Variables that are vectors.

  std::string operator()(const Expr& expr) const;
  std::string typeName(Type type) const;

  /// Whether the lanes may differ.
  bool varies(const Expr& expr) const;
  /// Whether the lanes of a Load are neighbours in memory. Its text is then an lvalue.
  bool isContiguous(const Expr& load) const;
  /// What one lane computes.
  Expr lane(const Expr& expr, int number) const;

 private:
  std::string operand(const Expr& expr) const;
  std::string laneByLane(const Expr& expr) const;
};

}  // namespace lw
