#include "triton/lower/elements.h"

#include <fmt/core.h>

#include <array>
#include <bit>
#include <charconv>

#include "codegen/vector_helpers.h"
#include "support/error.h"

namespace lw::triton {
namespace {

constexpr std::array<ElementKind, 11> kKinds = {{
    {"i1", 1, Type::I8, Type::I32},
    {"i8", 8, Type::I8, Type::I32},
    {"i16", 16, Type::I16, Type::I32},
    {"i32", 32, Type::I32, Type::I32},
    {"i64", 64, Type::I64, Type::I64},
    {"f8E5M2", 8, Type::U8, Type::F32},
    {"f8E4M3FN", 8, Type::U8, Type::F32},
    {"f16", 16, Type::U16, Type::F32},
    {"bf16", 16, Type::U16, Type::F32},
    {"f32", 32, Type::F32, Type::F32},
    {"f64", 64, Type::F64, Type::F64},
}};

bool isNarrowFloat(const ElementKind& kind) { return isFloat(kind.held) && !isFloat(kind.stored); }

}  // namespace

const ElementKind& ElementKind::named(std::string_view name) {
  for (const ElementKind& kind : kKinds)
    if (kind.name == name) return kind;
  throw InputError(fmt::format("the type {} is not supported", name));
}

Expr ElementKind::decoded(Expr bits) const {
  if (isNarrowFloat(*this))
    return laneCall(fmt::format("from{}", name), held, {converted(stored, std::move(bits))});
  const Expr value = converted(held, std::move(bits));
  return isTruth() ? make(Op::NotEqual, {value, number(0, held)}) : value;
}

Expr ElementKind::encoded(Expr value) const {
  if (!isNarrowFloat(*this)) return converted(stored, std::move(value));
  if (isLaneCall(value, fmt::format("from{}", name))) return value[0];
  return laneCall(fmt::format("exact{}", name), stored, {std::move(value)});
}

Expr ElementKind::rounded(Expr value) const {
  value = converted(held, std::move(value));
  if (isTruth()) return make(Op::BitAnd, {value, number(1, held)});
  if (isNarrowFloat(*this) && !isLaneCall(value, fmt::format("from{}", name)))
    return decoded(laneCall(fmt::format("into{}", name), stored, {value}));
  return decoded(encoded(value));
}

Expr ElementKind::asUnsigned(Expr value) const {
  if (isTruth()) return value;
  if (bits < 32) return make(Op::BitAnd, {std::move(value), number((1 << bits) - 1, held)});
  return converted(integerType(bits / 8, false), std::move(value));
}

Expr ElementKind::constant(std::string_view text) const {
  const std::string digits(text);
  if (!isFloat(held))
    return integer(text == "true" ? 1 : text == "false" ? 0 : std::stoll(digits), held);
  if (text.starts_with("0x")) {
    const uint64_t pattern = std::stoull(digits, nullptr, 16);
    if (isNarrowFloat(*this)) return decoded(integer(static_cast<int64_t>(pattern), stored));
    return real(bits == 64 ? std::bit_cast<double>(pattern)
                           : std::bit_cast<float>(static_cast<uint32_t>(pattern)),
                held);
  }
  // MLIR prints only the digits that tell a number from its neighbours in its own type.
  double value = 0;
  std::from_chars(text.data(), text.data() + text.size(), value);
  const Expr nearest = real(bits == 64 ? value : static_cast<float>(value), held);
  return value == 0 ? nearest : rounded(nearest);
}

Expr converted(Type type, Expr value) {
  if (isFloat(type) || isFloat(value.type)) return cast(type, std::move(value));
  if (value.op == Op::Constant && (type == Type::I64 || (value.bits >= 0 && value.bits < 128)))
    return integer(value.bits, type);
  if (value.op == Op::Cast && value[0].type == type &&
      (value[0].op == Op::Index || bytesOf(value.type) >= bytesOf(type)))
    return value[0];
  return cast(type, std::move(value));
}

Expr number(int value, Type type) {
  return isFloat(type) ? real(value, type) : integer(value, type);
}

Expr laneCall(std::string_view function, Type result, std::vector<Expr> operands) {
  std::string name = Shape{operands[0].type}.helper(function);
  return call(std::move(name), result, std::move(operands));
}

bool isLaneCall(const Expr& expr, std::string_view function) {
  return expr.op == Op::Call && !expr.operands.empty() &&
         expr.name == Shape{expr[0].type}.helper(function);
}

}  // namespace lw::triton
