#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "ir/type.h"

namespace lw {

/// A function of C's maths library that an expression may call.
struct MathFunction {
  Type type;  ///< Of the result and of every argument.
  int arity;
  bool setsErrno;
  double (*evaluate)(std::span<const double> arguments);
};

/// Looks up a C name such as "exp" or "sqrtf".
std::optional<MathFunction> findMathFunction(std::string_view name);

}  // namespace lw
