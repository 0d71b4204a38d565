#include "ir/interpreter.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <ranges>
#include <unordered_map>
#include <utility>

#include "ir/math.h"

namespace lw {
namespace {

/// Cuts to the type's width, and extends again.
Value wrapped(uint64_t bits, Type type) {
  const int spare = 64 - 8 * bytesOf(type);
  bits <<= spare;
  return {.i = isUnsigned(type) ? static_cast<int64_t>(bits >> spare)
                                : static_cast<int64_t>(bits) >> spare};
}

/// Rounds once, straight from the number's own type.
template <class Number>
Value rounded(Number number, Type type) {
  Value value{};
  if (type == Type::F32) {
    value.f32 = static_cast<float>(number);
  } else {
    value.f64 = static_cast<double>(number);
  }
  return value;
}

double realOf(Value value, Type type) { return type == Type::F32 ? value.f32 : value.f64; }

Value truncated(double number, Type type) {
  const int bits = 8 * bytesOf(type);
  const double whole = std::trunc(number);
  const double end = std::ldexp(1, isUnsigned(type) ? bits : bits - 1);
  if (!(whole >= (isUnsigned(type) ? 0 : -end) && whole < end))
    throw UndefinedBehaviour("a floating-point value does not fit its integer type");
  return wrapped(
      whole < 0 ? static_cast<uint64_t>(static_cast<int64_t>(whole)) : static_cast<uint64_t>(whole),
      type);
}

Value converted(Value value, Type from, Type to) {
  if (isFloat(from))
    return isFloat(to) ? rounded(realOf(value, from), to) : truncated(realOf(value, from), to);
  if (!isFloat(to)) return wrapped(value.i, to);
  return from == Type::U64 ? rounded(static_cast<uint64_t>(value.i), to) : rounded(value.i, to);
}

template <class Number>
bool compare(Op op, Number a, Number b) {
  switch (op) {
    case Op::Less: return a < b;
    case Op::LessEqual: return a <= b;
    case Op::Greater: return a > b;
    case Op::GreaterEqual: return a >= b;
    case Op::Equal: return a == b;
    default: return a != b;
  }
}

template <class Real>
Real realArithmetic(Op op, Real a, Real b) {
  switch (op) {
    case Op::Add: return a + b;
    case Op::Subtract: return a - b;
    case Op::Multiply: return a * b;
    case Op::Divide: return a / b;
    default: throw std::logic_error("an integer operator on floating-point values");
  }
}

/// The result's bits, before they are cut to the type's width.
uint64_t integerArithmetic(Op op, Type type, int64_t a, int64_t b) {
  const uint64_t x = a, y = b;
  if ((op == Op::Divide || op == Op::Remainder) && b == 0)
    throw UndefinedBehaviour("division by zero");
  if ((op == Op::ShiftLeft || op == Op::ShiftRight) && (b < 0 || b >= 8L * bytesOf(type)))
    throw UndefinedBehaviour("a shift by more than the type's width");
  switch (op) {
    case Op::Add: return x + y;
    case Op::Subtract: return x - y;
    case Op::Multiply: return x * y;
    case Op::Divide: return isUnsigned(type) ? x / y : b == -1 ? -x : a / b;
    case Op::Remainder: return isUnsigned(type) ? x % y : b == -1 ? 0 : a % b;
    case Op::ShiftLeft: return x << b;
    case Op::ShiftRight: return isUnsigned(type) ? x >> b : a >> b;
    case Op::BitAnd: return x & y;
    case Op::BitOr: return x | y;
    case Op::BitXor: return x ^ y;
    case Op::Min: return std::min(a, b);
    case Op::Max: return std::max(a, b);
    case Op::FloorDivide: return floorDivide(a, b);
    default: throw std::logic_error("not a binary operator");
  }
}

Value binary(Op op, Type type, Value a, Value b) {
  if (isComparison(op)) {
    if (isFloat(type)) return {.i = compare(op, realOf(a, type), realOf(b, type))};
    return {.i = type == Type::U64 ? compare<uint64_t>(op, a.i, b.i) : compare(op, a.i, b.i)};
  }
  if (type == Type::F32) return rounded(realArithmetic(op, a.f32, b.f32), type);
  if (type == Type::F64) return rounded(realArithmetic(op, a.f64, b.f64), type);
  return wrapped(integerArithmetic(op, type, a.i, b.i), type);
}

class Interpreter {
 public:
  Interpreter(const Region& region, std::span<const Value> slots) {
    for (size_t i = 0; i < region.scalars.size(); ++i) scalars_[region.scalars[i].name] = slots[i];
    for (size_t i = 0; i < region.arrays.size(); ++i) {
      const Array& array = region.arrays[i];
      Storage& storage = arrays_[array.name];
      storage = {static_cast<char*>(slots[region.arraySlot(i)].p), array.rowPointers};
      for (const Expr& stride : array.strides) storage.strides.push_back(evaluate(stride).i);
    }
  }

  Value scalar(const std::string& name) const { return scalars_.at(name); }

  void run(const Block& block) {
    for (const Stmt& stmt : block) std::visit([this](const auto& node) { run(node); }, stmt.node);
  }

 private:
  struct Storage {
    char* base = nullptr;
    bool rowPointers = false;
    std::vector<int64_t> strides;
    std::vector<char> owned;  ///< The elements of a local array.
  };

  void run(const Declare& declare) {
    scalars_[declare.name] = {};
    if (declare.extents.empty()) return;
    Storage& array = arrays_[declare.name] = {.strides = declare.extents};
    int64_t size = 1;
    for (int64_t& stride : std::views::reverse(array.strides)) {
      const int64_t extent = std::exchange(stride, size);
      size *= extent;
    }
    array.owned.resize(size * bytesOf(declare.type));
    array.base = array.owned.data();
  }

  void run(const Assign& assign) {
    const Value value = evaluate(assign.value);
    if (assign.target.op == Op::Variable) {
      scalars_.at(assign.target.name) = value;
    } else {
      std::memcpy(addressOf(assign.target), &value, bytesOf(assign.target.type));
    }
  }

  void run(const For& loop) {
    const Type type = loop.counter.type;
    const Value first = converted(evaluate(loop.first), loop.first.type, type);
    Value& counter = scalars_[loop.counter.name];
    for (counter = first; holds(loop.condition);
         counter = binary(Op::Add, type, counter, {.i = loop.step}))
      run(loop.body);
  }

  void run(const If& branch) { run(holds(branch.condition) ? branch.then : branch.otherwise); }

  static void run(const Fail& /*path*/) { throw std::runtime_error("an error path was taken"); }

  char* addressOf(const Expr& element) {
    const Storage& array = arrays_.at(element.name);
    char* base = array.base;
    if (array.rowPointers)
      base = reinterpret_cast<char**>(base)[evaluate(element[0]).i * array.strides.at(0)];
    uint64_t offset = 0;
    for (size_t i = array.rowPointers ? 1 : 0; i < element.operands.size(); ++i)
      offset += static_cast<uint64_t>(evaluate(element[i]).i) * array.strides.at(i);
    return base + static_cast<int64_t>(offset * bytesOf(element.type));
  }

  bool holds(const Expr& condition) {
    const Value value = evaluate(condition);
    return isFloat(condition.type) ? realOf(value, condition.type) != 0 : value.i != 0;
  }

  /// Slots are little-endian, so every type starts at a value's first byte.
  Value load(const Expr& element) {
    Value value{};
    std::memcpy(&value, addressOf(element), bytesOf(element.type));
    return isFloat(element.type) ? value : wrapped(value.i, element.type);
  }

  Value call(const Expr& expr) {
    std::array<double, 3> arguments{};
    for (size_t i = 0; i < expr.operands.size(); ++i)
      arguments.at(i) = realOf(evaluate(expr[i]), expr[i].type);
    return rounded(findMathFunction(expr.name).value().evaluate(arguments), expr.type);
  }

  Value evaluate(const Affine& affine) const {
    uint64_t sum = affine.constant;
    for (const auto& [name, factor] : affine.terms)
      sum += static_cast<uint64_t>(factor) * scalar(name).i;
    return wrapped(sum, Type::I64);
  }

  Value evaluate(const Expr& expr) {
    const Type type = expr.type;
    switch (expr.op) {
      case Op::Constant:
        return isFloat(type) ? rounded(expr.real(), type) : wrapped(expr.bits, type);
      case Op::Variable: return scalar(expr.name);
      case Op::Load: return load(expr);
      case Op::Index: return evaluate(expr.index);
      case Op::Cast: return converted(evaluate(expr[0]), expr[0].type, type);
      case Op::Negate:
        return isFloat(type) ? rounded(-realOf(evaluate(expr[0]), type), type)
                             : binary(Op::Subtract, type, {}, evaluate(expr[0]));
      case Op::Not: return {.i = !holds(expr[0])};
      case Op::Complement: return wrapped(~evaluate(expr[0]).i, type);
      case Op::And: return {.i = holds(expr[0]) && holds(expr[1])};
      case Op::Or: return {.i = holds(expr[0]) || holds(expr[1])};
      case Op::Select: return evaluate(expr[holds(expr[0]) ? 1 : 2]);
      case Op::Call: return call(expr);
      default: return binary(expr.op, expr[0].type, evaluate(expr[0]), evaluate(expr[1]));
    }
  }

  std::unordered_map<std::string, Value> scalars_;
  std::unordered_map<std::string, Storage> arrays_;
};

}  // namespace

void interpret(const Region& region, std::span<Value> slots) {
  Interpreter interpreter(region, slots);
  interpreter.run(region.body);
  for (size_t i = 0; i < region.scalars.size(); ++i)
    if (region.scalars[i].written) slots[i] = interpreter.scalar(region.scalars[i].name);
}

}  // namespace lw
