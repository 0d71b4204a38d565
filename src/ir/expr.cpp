#include "ir/expr.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

namespace lw {
namespace {

struct Syntax {
  std::string_view symbol;
  int precedence;
};

constexpr int kUnary = 11;
constexpr int kPrimary = 12;

Syntax syntaxOf(Op op) {
  switch (op) {
    case Op::Cast: return {"", kUnary};
    case Op::Negate: return {"-", kUnary};
    case Op::Not: return {"!", kUnary};
    case Op::Complement: return {"~", kUnary};
    case Op::Multiply: return {"*", 10};
    case Op::Divide: return {"/", 10};
    case Op::Remainder: return {"%", 10};
    case Op::Add: return {"+", 9};
    case Op::Subtract: return {"-", 9};
    case Op::ShiftLeft: return {"<<", 8};
    case Op::ShiftRight: return {">>", 8};
    case Op::Less: return {"<", 7};
    case Op::LessEqual: return {"<=", 7};
    case Op::Greater: return {">", 7};
    case Op::GreaterEqual: return {">=", 7};
    case Op::Equal: return {"==", 6};
    case Op::NotEqual: return {"!=", 6};
    case Op::BitAnd: return {"&", 5};
    case Op::BitXor: return {"^", 4};
    case Op::BitOr: return {"|", 3};
    case Op::And: return {"&&", 2};
    case Op::Or: return {"||", 1};
    case Op::Select: return {"?", 0};
    case Op::Min: return {"min", kPrimary};
    case Op::Max: return {"max", kPrimary};
    case Op::FloorDivide: return {"floordiv", kPrimary};
    default: return {"", kPrimary};
  }
}

int precedenceOf(const Expr& expr) {
  if (expr.op != Op::Index || expr.index.isConstant()) return syntaxOf(expr.op).precedence;
  const bool isName = expr.index == Affine::of(expr.index.terms.begin()->first);
  return isName ? kPrimary : syntaxOf(Op::Add).precedence;
}

std::string operandText(const Expr& expr, int least) {
  return precedenceOf(expr) < least ? "(" + toString(expr) + ")" : toString(expr);
}

std::string listText(const Expr& expr, std::string_view separator) {
  std::vector<std::string> texts(expr.operands.size());
  std::ranges::transform(expr.operands, texts.begin(), [](const Expr& e) { return toString(e); });
  return fmt::to_string(fmt::join(texts, separator));
}

}  // namespace

double Expr::real() const { return std::bit_cast<double>(bits); }

Expr integer(int64_t value, Type type) { return {.type = type, .bits = value}; }

Expr real(double value, Type type) { return {.type = type, .bits = std::bit_cast<int64_t>(value)}; }

Expr variable(std::string name, Type type) {
  return {.op = Op::Variable, .type = type, .name = std::move(name)};
}

Expr load(std::string array, Type type, std::vector<Expr> subscripts) {
  return {Op::Load, type, std::move(subscripts), std::move(array)};
}

Expr indexOf(Affine value) { return {.op = Op::Index, .index = std::move(value)}; }

Expr cast(Type type, Expr value) {
  if (value.type == type) return value;
  return {Op::Cast, type, {std::move(value)}};
}

Expr make(Op op, std::vector<Expr> operands) {
  const bool isTruth = isComparison(op) || op == Op::Not || op == Op::And || op == Op::Or;
  const Type type = isTruth ? Type::I32 : operands.at(op == Op::Select ? 1 : 0).type;
  return {op, type, std::move(operands)};
}

Expr call(std::string function, Type type, std::vector<Expr> arguments) {
  return {Op::Call, type, std::move(arguments), std::move(function)};
}

Expr chain(Op op, const std::vector<Expr>& operands) {
  Expr result = operands.front();
  for (size_t i = 1; i < operands.size(); ++i) result = make(op, {result, operands[i]});
  return result;
}

bool isComparison(Op op) { return op >= Op::Less && op <= Op::NotEqual; }

std::string_view symbolOf(Op op) { return syntaxOf(op).symbol; }

void forEach(const Expr& expr, const std::function<void(const Expr&)>& visit) {
  visit(expr);
  for (const Expr& operand : expr.operands) forEach(operand, visit);
}

bool anyOf(const Expr& expr, const std::function<bool(const Expr&)>& test) {
  return test(expr) ||
         std::ranges::any_of(expr.operands, [&](const Expr& e) { return anyOf(e, test); });
}

Expr rewrite(const Expr& expr, const std::function<std::optional<Expr>(const Expr&)>& replace) {
  if (std::optional<Expr> replacement = replace(expr)) return std::move(*replacement);
  Expr result{expr.op, expr.type, {}, expr.name, expr.bits, expr.index};
  for (const Expr& operand : expr.operands) result.operands.push_back(rewrite(operand, replace));
  return result;
}

bool contains(const Expr& expr, const Expr& part) {
  return anyOf(expr, [&](const Expr& e) { return e == part; });
}

Expr replaced(const Expr& expr, const Expr& part, const Expr& replacement) {
  return rewrite(
      expr, [&](const Expr& e) { return e == part ? std::optional(replacement) : std::nullopt; });
}

Expr substitute(const Expr& expr, const Substitution& values) {
  return rewrite(expr, [&](const Expr& e) -> std::optional<Expr> {
    if (e.op != Op::Index) return std::nullopt;
    return indexOf(e.index.substitute(values));
  });
}

bool usesIndex(const Expr& expr, const std::string& name) {
  return anyOf(expr, [&](const Expr& e) { return e.index.uses(name); });
}

std::string toString(const Expr& expr) {
  const auto [symbol, precedence] = syntaxOf(expr.op);
  switch (expr.op) {
    case Op::Constant:
      return isFloat(expr.type) ? fmt::to_string(expr.real()) : fmt::to_string(expr.bits);
    case Op::Variable: return expr.name;
    case Op::Index: return toString(expr.index);
    case Op::Load:
      return expr.operands.empty() ? expr.name : expr.name + "[" + listText(expr, "][") + "]";
    case Op::Indirect: return toString(expr[0]);
    case Op::Cast: return fmt::format("({}){}", toString(expr.type), operandText(expr[0], kUnary));
    case Op::Call: return fmt::format("{}({})", expr.name, listText(expr, ", "));
    case Op::Select:
      return fmt::format("{} ? {} : {}", operandText(expr[0], 1), operandText(expr[1], 1),
                         toString(expr[2]));
    default: break;
  }
  if (precedence == kPrimary) return fmt::format("{}({})", symbol, listText(expr, ", "));
  if (precedence == kUnary) return fmt::format("{}{}", symbol, operandText(expr[0], kPrimary));
  return fmt::format("{} {} {}", operandText(expr[0], precedence), symbol,
                     operandText(expr[1], precedence + 1));
}

}  // namespace lw
