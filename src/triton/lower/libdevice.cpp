#include <fmt/core.h>

#include <cmath>
#include <numbers>
#include <set>

#include "ir/math.h"
#include "support/error.h"
#include "triton/lower/arithmetic.h"

namespace lw::triton {
namespace {

using Operands = std::vector<Expr>;

/// C has these too, though with no vector form.
const std::set<std::string> kScalarFunctions = {
    "acosh", "asinh", "atanh", "exp10",     "fdim",      "j0",        "j1",   "ldexp",  "lgamma",
    "logb",  "y0",    "y1",    "nearbyint", "nextafter", "remainder", "rint", "scalbn", "tgamma"};

std::optional<Expr> integerMathOf(const std::string& function, const Operands& x) {
  const Type type = x[0].type;
  const bool isLong = bytesOf(type) == 8;
  const auto counted = [&](const std::string& builtin) {
    return call(builtin + (isLong ? "l" : ""), Type::I32, x);
  };
  if (function == "abs") return make(Op::Max, {x[0], make(Op::Negate, x)});
  if (function == "popc") return counted("popcount");
  if (function == "ffs") return counted("ffs");
  if (function == "clz")
    return make(Op::Select, {x[0], counted("clz"), number(8 * bytesOf(type), Type::I32)});
  return std::nullopt;
}

std::optional<Expr> byFormula(const std::string& function, const Operands& x) {
  static const std::map<std::string, Op> kRoundedToNearest = {{"add_rn", Op::Add},
                                                              {"sub_rn", Op::Subtract},
                                                              {"mul_rn", Op::Multiply},
                                                              {"div_rn", Op::Divide},
                                                              {"fdivide", Op::Divide}};
  static const std::map<std::string, std::string> kSynonyms = {
      {"abs", "fabs"},    {"sqrt_rn", "sqrt"},  {"rsqrt_rn", "rsqrt"},  {"fma_rn", "fma"},
      {"llrint", "rint"}, {"llround", "round"}, {"isfinite", "finite"}, {"roundeven", "rint"}};
  const Type type = x[0].type;
  const Expr zero = number(0, type), one = number(1, type), infinity = real(INFINITY, type);
  const auto times = [&](double factor) { return make(Op::Multiply, {x[0], real(factor, type)}); };
  if (kRoundedToNearest.contains(function)) return make(kRoundedToNearest.at(function), x);
  if (kSynonyms.contains(function)) return mathOf(kSynonyms.at(function), x);
  if (function == "rcp_rn") return make(Op::Divide, {one, x[0]});
  if (function == "rsqrt" || function == "rcbrt" || function == "rhypot")
    return make(Op::Divide, {one, *mathOf(function.substr(1), x)});
  if (function == "saturate") return extremeNumber(false, extremeNumber(true, x[0], zero), one);
  if (function == "powi") return mathOf("pow", {x[0], cast(type, x[1])});
  if (function == "isnan") return make(Op::NotEqual, {x[0], x[0]});
  if (function == "isinf") return make(Op::Equal, {*mathOf("fabs", x), infinity});
  if (function == "finite") return make(Op::Less, {*mathOf("fabs", x), infinity});
  if (function == "signbit") return make(Op::Less, {*mathOf("copysign", {one, x[0]}), zero});
  if (function == "normcdf")
    return make(Op::Multiply,
                {*mathOf("erfc", {times(-1 / std::numbers::sqrt2)}), real(0.5, type)});
  return std::nullopt;
}

}  // namespace

std::optional<Expr> mathOf(const std::string& function, const Operands& operands) {
  const Type type = operands[0].type;
  if (!isFloat(type)) return integerMathOf(function, operands);
  if (type == Type::F32 && (function == "exp" || function == "exp2" || function == "fma"))
    return laneCall("inline" + function, type, operands);
  const std::optional<MathFunction> math = findMathFunction(function);
  if ((math && math->type == Type::F64) || kScalarFunctions.contains(function) || function == "fma")
    return call(function + (type == Type::F32 ? "f" : ""), type, operands);
  return byFormula(function, operands);
}

Expr libdeviceCall(const std::string& symbol, const ElementKind& to, const Operands& operands) {
  std::string name = symbol;
  for (const std::string_view prefix : {"__nv_", "fast_"})
    if (name.starts_with(prefix)) name.erase(0, prefix.size());
  if (name.find("_as_") != std::string::npos) return reinterpreted(to.held, operands.at(0));
  // The operands' type is marked before or after the name.
  std::vector<std::string> readings = {name};
  if (name.ends_with('f') || name.ends_with('d'))
    readings.push_back(name.substr(0, name.size() - 1));
  if (name.ends_with("_rn")) readings.push_back(name.substr(1));
  if (name == "fmaf_rn") readings.emplace_back("fma");
  if (name.ends_with("ll")) readings.push_back(name.substr(0, name.size() - 2));
  if (name == "llabs") readings.emplace_back("abs");
  for (const std::string& reading : readings)
    if (const auto result = operands.empty() ? std::nullopt : mathOf(reading, operands))
      return converted(to.held, *result);
  throw InputError(fmt::format("the external function {} is not supported", symbol));
}

}  // namespace lw::triton
