#pragma once

#include "ir/expr.h"

namespace lw {

/// An expression of the same type and value, without the conversions, neutral operands and
/// constant conditions that substitution leaves behind. Floating-point arithmetic stays as it is.
Expr simplify(const Expr& expr);

/// A constant of an integer type, from the low bits of `bits`.
Expr wrapped(uint64_t bits, Type type);

inline Expr truthValue(bool value) { return integer(value ? 1 : 0, Type::I32); }
inline Expr zeroOf(Type type) { return isFloat(type) ? real(0, type) : integer(0, type); }
/// 1 or 0, as C converts a number to a Boolean.
Expr isNonZero(Expr value);

/// `a op b` on I64 values, simplified.
Expr wide(Op op, Expr a, Expr b);

}  // namespace lw
