#pragma once

#include <string_view>
#include <vector>

#include "ir/expr.h"

namespace lw::triton {

/// One of Triton's element types. A narrow integer is held in an I32 with its sign, a truth value
/// as 0 or 1, and a narrow float in an F32 that it can represent.
struct ElementKind {
  std::string_view name;
  int bits;
  Type stored, held;

  /// Throws InputError for a type that is not supported.
  static const ElementKind& named(std::string_view name);

  bool isTruth() const { return bits == 1; }
  Expr decoded(Expr bits) const;
  /// Of a value that this type can represent.
  Expr encoded(Expr value) const;
  /// A result in the held type, wrapped or rounded to this one.
  Expr rounded(Expr value) const;
  /// An integer, read as having no sign.
  Expr asUnsigned(Expr value) const;
  /// From MLIR's text, such as "1.5e+00", "0xFF800000" or "true".
  Expr constant(std::string_view text) const;
};

/// Like cast(), but leaves out a conversion that only undoes another.
Expr converted(Type type, Expr value);
Expr number(int value, Type type);

/// A call of a function of runtime/lane_functions.h.
Expr laneCall(std::string_view function, Type result, std::vector<Expr> operands);
bool isLaneCall(const Expr& expr, std::string_view function);

}  // namespace lw::triton
