#pragma once

#include <optional>

#include "triton/lower/elements.h"
#include "triton/ttir/module.h"

namespace lw::triton {

/// One element of the result of an element-wise operation; nothing if it is another kind. `from` is
/// the type of its first operand. No operands make it trap, as none do on a GPU.
std::optional<Expr> elementOf(const Operation& operation, const ElementKind& from,
                              const ElementKind& to, const std::vector<Expr>& operands);

/// A function of C's maths library or of libdevice, by its name for doubles or integers.
std::optional<Expr> mathOf(const std::string& function, const std::vector<Expr>& operands);

/// The same, by its symbol in libdevice. Throws InputError if it has no counterpart.
Expr libdeviceCall(const std::string& symbol, const ElementKind& to,
                   const std::vector<Expr>& operands);

/// The same bits as another type of that size.
Expr reinterpreted(Type type, Expr value);

/// The greater or the lesser of two floats; a NaN is passed over.
Expr extremeNumber(bool greater, Expr a, Expr b);

}  // namespace lw::triton
