#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ir/affine.h"
#include "ir/type.h"

namespace lw {

/// Operators mean what they mean in C, but nothing converts implicitly: the operands of an
/// arithmetic operator have its type, which is at least as wide as I32. Truth values are I32.
enum class Op {
  Constant,
  Variable,  ///< The scalar `name`.
  Load,      ///< An element of the array `name`; the operands are integer subscripts.
  Index,     ///< The I64 value of `index`. Made by analysis, never by a front end.
  Cast,
  Negate,
  Not,  ///< Of any type.
  Complement,
  Add,
  Subtract,
  Multiply,
  Divide,
  Remainder,
  ShiftLeft,  ///< The count may have any integer type.
  ShiftRight,
  BitAnd,
  BitOr,
  BitXor,
  Less,  ///< Comparisons take two operands of one type.
  LessEqual,
  Greater,
  GreaterEqual,
  Equal,
  NotEqual,
  And,  ///< Short-circuit, on operands of any type.
  Or,
  Select,  ///< Condition of any type, then, else. Only the chosen arm is evaluated.
  Call,    ///< The function `name` of ir/math.h.
  // The rest are made by analysis.
  Min,          ///< `b < a ? b : a`, on any type.
  Max,          ///< `a < b ? b : a`
  FloorDivide,  ///< Of an I64, by a positive constant.
  /// A subscript that is not affine: the I64 value of the first operand. The other two, if it has
  /// them, are each an Index that bounds it; they are never evaluated.
  Indirect,
};

/// An expression with no side effect.
struct Expr {
  Op op = Op::Constant;
  Type type = Type::I64;
  std::vector<Expr> operands;
  std::string name;
  /// A constant's value: an integer extended to 64 bits as its type says, or the bits of a double
  /// (for F32 too).
  int64_t bits = 0;
  Affine index;

  bool operator==(const Expr&) const = default;
  const Expr& operator[](size_t operand) const { return operands[operand]; }
  double real() const;
};

Expr integer(int64_t value, Type type = Type::I64);
Expr real(double value, Type type);
Expr variable(std::string name, Type type);
Expr load(std::string array, Type type, std::vector<Expr> subscripts);
Expr indexOf(Affine value);
/// Returns `value` itself if it has that type.
Expr cast(Type type, Expr value);
/// Any operator but the leaves, Cast and Call. Its type follows from the operands.
Expr make(Op op, std::vector<Expr> operands);
Expr call(std::string function, Type type, std::vector<Expr> arguments);
/// Joins operands from the left.
Expr chain(Op op, const std::vector<Expr>& operands);

bool isComparison(Op op);
/// The C token of a unary or binary operator; "min", "max" or "floordiv" for those.
std::string_view symbolOf(Op op);

/// Visits `expr` and all below it, parents first.
void forEach(const Expr& expr, const std::function<void(const Expr&)>& visit);
bool anyOf(const Expr& expr, const std::function<bool(const Expr&)>& test);
/// Replaces each outermost subexpression for which `replace` has an answer.
Expr rewrite(const Expr& expr, const std::function<std::optional<Expr>(const Expr&)>& replace);
bool contains(const Expr& expr, const Expr& part);
Expr replaced(const Expr& expr, const Expr& part, const Expr& replacement);
/// Substitutes in every Index.
Expr substitute(const Expr& expr, const Substitution& values);
/// Whether an Index in `expr` uses that name.
bool usesIndex(const Expr& expr, const std::string& name);

/// For people and for scripts, such as "alpha * A[i][k]".
std::string toString(const Expr& expr);

}  // namespace lw
