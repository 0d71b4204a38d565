#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "ir/type.h"

namespace lw {

/// How a function is worked out for all the lanes of a vector.
enum class VectorForm {
  None,
  Exact,       ///< By instructions that give the same bits.
  TiesDiffer,  ///< The same, but for which of +0 and -0 comes out, which C leaves open.
  Glibc222,    ///< Within 4 ULP, by the libmvec of that version of glibc.
  Glibc235,
};

/// A function of C's maths library that an expression may call.
struct MathFunction {
  Type type;  ///< Of the result and of every argument.
  int arity;
  bool setsErrno;
  VectorForm vectorForm;
  double (*evaluate)(std::span<const double> arguments);
};

/// Looks up a C name such as "exp" or "sqrtf".
std::optional<MathFunction> findMathFunction(std::string_view name);

/// Whether there is a vector form of that function; with `sameBits`, one that changes no result.
bool hasVectorForm(std::string_view function, bool sameBits);

}  // namespace lw
