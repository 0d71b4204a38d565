#include "frontend/body/addresses.h"

#include <fmt/core.h>

#include "frontend/body/simplify.h"

namespace lw {
namespace {

/// The place's address with every subscript zero, as a number in C.
std::string baseOf(const Place& place) {
  // A record's operator& may mean anything, and a pointer may be null.
  const std::string& text = place.spelling.text;
  if (place.spelling.isNamed && place.endsInDimension)
    return fmt::format("(long)({})", text.substr(0, text.rfind('[')));
  return fmt::format("(long){}", place.spelling.address());
}

}  // namespace

Refusal Addresses::unknownAddress(const Place& place) const {
  if (!place.rowTable.empty())
    return {line_, fmt::format("it uses the length or the address of a row of '{}'", place.path),
            "put the length in a variable before the nest, and use subscripts"};
  return {line_, fmt::format("it uses the address of '{}' as a value", place.path)};
}

Expr Addresses::isNotNull(const Target& pointer) {
  return simplify(chosen(pointer, [&](const Place& place) { return isNotNull(place); }));
}

Expr Addresses::isNotNull(const Place& place) {
  if (!place.rowTable.empty()) throw unknownAddress(place);
  const HoistedPointer* pointer = place.nullablePointer();
  if (!pointer) return truthValue(!place.isNull);
  return isNonZero(objects_.derive("has_" + pointer->path, Type::I32,
                                   fmt::format("!!{}", pointer->spelling.pointer()), {place}));
}

Expr Addresses::combine(Op op, const Target& a, const Target& b, int64_t bytes) {
  return simplify(chosen(a, [&](const Place& left) {
    return chosen(b, [&](const Place& right) { return combine(op, left, right, bytes); });
  }));
}

Expr Addresses::combine(Op op, const Place& a, const Place& b, int64_t bytes) {
  const bool isEquality = op == Op::Equal || op == Op::NotEqual;
  if (a.isNull || b.isNull || a.local != b.local) {
    if (!isEquality)
      throw Refusal(line_, "it orders or subtracts pointers into different objects",
                    "work with subscripts, not addresses");
    const Expr differ = a.isNull || b.isNull ? isNotNull(a.isNull ? b : a) : truthValue(true);
    return op == Op::Equal ? make(Op::Not, {differ}) : differ;
  }
  // A condition reads best with the pointer that moves, which mostly comes first, left alone.
  if (op != Op::Subtract)
    return wide(op, offsetOf(a, bytes), wide(Op::Add, distance(b, a, bytes), offsetOf(b, bytes)));
  return wide(op, wide(Op::Add, distance(a, b, bytes), offsetOf(a, bytes)), offsetOf(b, bytes));
}

/// From the base of `b` to that of `a`.
Expr Addresses::distance(const Place& a, const Place& b, int64_t bytes) {
  if (a.hasSameBase(b)) return integer(0);
  if (a.local) throw unknownAddress(a);
  const std::string difference = fmt::format("({} - {})", baseOf(a), baseOf(b));
  const std::string name = a.path == b.path ? a.path + (a.path.empty() ? "size" : ".size")
                                            : fmt::format("{}_to_{}", b.path, a.path);
  return objects_.derive(name, Type::I64, fmt::format("{} / {}", difference, bytes), {a, b},
                         fmt::format("{} % {} == 0", difference, bytes));
}

Expr Addresses::offsetOf(const Place& place, int64_t bytes) const {
  if (!place.rowTable.empty() || place.isRegister || bytes == 0) throw unknownAddress(place);
  Expr offset = integer(0);
  for (const Dimension& dimension : place.dimensions) {
    if (!dimension.subscript) continue;
    if (dimension.bytes == 0 || dimension.bytes % bytes != 0) throw unknownAddress(place);
    offset = wide(Op::Add, offset,
                  wide(Op::Multiply, *dimension.subscript, integer(dimension.bytes / bytes)));
  }
  return offset;
}

Expr Addresses::numberOf(const Target& pointer) {
  return chosen(pointer, [&](const Place& place) {
    if (place.isNull) return integer(0);
    if (place.local) throw unknownAddress(place);
    const Expr offset = offsetOf(place, 1);
    return wide(Op::Add,
                objects_.derive(place.path + "_address", Type::I64, baseOf(place), {place}),
                offset);
  });
}

}  // namespace lw
