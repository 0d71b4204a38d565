#include "ir/math.h"

#include <cmath>
#include <map>

namespace lw {
namespace {

template <class T>
constexpr Type kTypeOf = sizeof(T) == 4 ? Type::F32 : Type::F64;

template <class T, T (*function)(T)>
MathFunction describe(bool setsErrno) {
  return {kTypeOf<T>, 1, setsErrno,
          [](std::span<const double> x) -> double { return function(static_cast<T>(x[0])); }};
}

template <class T, T (*function)(T, T)>
MathFunction describe(bool setsErrno) {
  return {kTypeOf<T>, 2, setsErrno, [](std::span<const double> x) -> double {
            return function(static_cast<T>(x[0]), static_cast<T>(x[1]));
          }};
}

}  // namespace

#define BOTH(name, setsErrno) \
  {#name, describe<double, ::name>(setsErrno)}, { #name "f", describe<float, ::name##f>(setsErrno) }

std::optional<MathFunction> findMathFunction(std::string_view name) {
  static const std::map<std::string_view, MathFunction> kFunctions = {
      BOTH(fabs, false),  BOTH(fmin, false), BOTH(fmax, false),  BOTH(copysign, false),
      BOTH(floor, false), BOTH(ceil, false), BOTH(trunc, false), BOTH(round, false),
      BOTH(sqrt, true),   BOTH(cbrt, true),  BOTH(hypot, true),  BOTH(pow, true),
      BOTH(exp, true),    BOTH(exp2, true),  BOTH(expm1, true),  BOTH(log, true),
      BOTH(log2, true),   BOTH(log10, true), BOTH(log1p, true),  BOTH(fmod, true),
      BOTH(sin, true),    BOTH(cos, true),   BOTH(tan, true),    BOTH(asin, true),
      BOTH(acos, true),   BOTH(atan, true),  BOTH(atan2, true),  BOTH(sinh, true),
      BOTH(cosh, true),   BOTH(tanh, true),  BOTH(erf, true),    BOTH(erfc, true),
  };
  const auto found = kFunctions.find(name);
  if (found == kFunctions.end()) return std::nullopt;
  return found->second;
}

}  // namespace lw
