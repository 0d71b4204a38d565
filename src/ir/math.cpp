#include "ir/math.h"

#include <cmath>
#include <map>

namespace lw {
namespace {

template <class T>
constexpr Type kTypeOf = sizeof(T) == 4 ? Type::F32 : Type::F64;

template <class T, T (*function)(T)>
MathFunction describe(bool setsErrno, VectorForm form) {
  return {kTypeOf<T>, 1, setsErrno, form,
          [](std::span<const double> x) -> double { return function(static_cast<T>(x[0])); }};
}

template <class T, T (*function)(T, T)>
MathFunction describe(bool setsErrno, VectorForm form) {
  return {kTypeOf<T>, 2, setsErrno, form, [](std::span<const double> x) -> double {
            return function(static_cast<T>(x[0]), static_cast<T>(x[1]));
          }};
}

}  // namespace

#define BOTH(name, setsErrno, form)                                    \
  {#name, describe<double, ::name>(setsErrno, VectorForm::form)}, {    \
    #name "f", describe<float, ::name##f>(setsErrno, VectorForm::form) \
  }

std::optional<MathFunction> findMathFunction(std::string_view name) {
  static const std::map<std::string_view, MathFunction> kFunctions = {
      BOTH(fabs, false, Exact),      BOTH(fmin, false, TiesDiffer), BOTH(fmax, false, TiesDiffer),
      BOTH(copysign, false, Exact),  BOTH(floor, false, Exact),     BOTH(ceil, false, Exact),
      BOTH(trunc, false, Exact),     BOTH(round, false, Exact),     BOTH(sqrt, true, Exact),
      BOTH(cbrt, true, Glibc235),    BOTH(hypot, true, Glibc235),   BOTH(pow, true, Glibc222),
      BOTH(exp, true, Glibc222),     BOTH(exp2, true, Glibc235),    BOTH(expm1, true, Glibc235),
      BOTH(log, true, Glibc222),     BOTH(log2, true, Glibc235),    BOTH(log10, true, Glibc235),
      BOTH(log1p, true, Glibc235),   BOTH(fmod, true, None),        BOTH(sin, true, Glibc222),
      BOTH(cos, true, Glibc222),     BOTH(tan, true, Glibc235),     BOTH(asin, true, Glibc235),
      BOTH(acos, true, Glibc235),    BOTH(atan, true, Glibc235),    BOTH(atan2, true, Glibc235),
      BOTH(sinh, true, Glibc235),    BOTH(cosh, true, Glibc235),    BOTH(tanh, true, Glibc235),
      BOTH(erf, true, Glibc235),     BOTH(erfc, true, Glibc235),    BOTH(rint, false, Exact),
      BOTH(nearbyint, false, Exact),
  };
  const auto found = kFunctions.find(name);
  if (found == kFunctions.end()) return std::nullopt;
  return found->second;
}

bool hasVectorForm(std::string_view function, bool sameBits) {
  const std::optional<MathFunction> math = findMathFunction(function);
  return math &&
         (sameBits ? math->vectorForm == VectorForm::Exact : math->vectorForm != VectorForm::None);
}

}  // namespace lw
