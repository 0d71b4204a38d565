#include "analysis/extremes.h"

#include <algorithm>
#include <limits>

#include "analysis/sets.h"
#include "analysis/subscripts.h"

namespace lw {
namespace {

/// With `loosely`, either operand may come out of a tie or of a comparison with NaN.
std::optional<Expr> readChoice(const Expr& select, bool loosely) {
  if (select.op != Op::Select) return std::nullopt;
  const Expr &test = select[0], &then = select[1], &otherwise = select[2];
  if (test.op == Op::Not) return readChoice(make(Op::Select, {test[0], otherwise, then}), loosely);
  const bool isStrict = test.op == Op::Less || test.op == Op::Greater;
  const bool allowsTies = test.op == Op::LessEqual || test.op == Op::GreaterEqual;
  if (!isStrict && !(allowsTies && (loosely || !isFloat(select.type)))) return std::nullopt;
  const bool ascends = test.op == Op::Less || test.op == Op::LessEqual;
  const Expr &less = test[ascends ? 0 : 1], &more = test[ascends ? 1 : 0];
  const auto is = [](const Expr& compared, const Expr& arm) {
    const bool isPromoted = compared.op == Op::Cast && compared.type == Type::I32 &&
                            bytesOf(arm.type) < 4 && compared[0] == arm;
    return compared == arm || isPromoted;
  };
  if (is(less, then) && is(more, otherwise)) return make(Op::Min, {otherwise, then});
  if (is(more, then) && is(less, otherwise)) return make(Op::Max, {otherwise, then});
  return std::nullopt;
}

bool isExtremeCall(const Expr& expr) {
  return expr.op == Op::Call && (expr.name.starts_with("fmin") || expr.name.starts_with("fmax"));
}

/// Also sees through a choice that is made in a wider type and converted back.
std::optional<Expr> readExtreme(const Expr& value, bool loosely) {
  if (value.op == Op::Min || value.op == Op::Max || isExtremeCall(value)) return value;
  if (value.op != Op::Cast) return readChoice(value, loosely);
  std::optional<Expr> wide = readExtreme(value[0], loosely);
  const bool keepsOrder =
      wide && (value.type == Type::F32 ? wide->type == Type::F64
                                       : bytesOf(value.type) < 4 && wide->type == Type::I32);
  if (!keepsOrder) return std::nullopt;
  for (Expr& operand : wide->operands) {
    if (operand.op != Op::Cast || operand[0].type != value.type) return std::nullopt;
    operand = Expr(operand[0]);
  }
  wide->type = value.type;
  if (wide->op == Op::Call) wide->name += 'f';
  return wide;
}

/// Whether it is +0, greater than that, or NaN.
bool hasNoSign(const Expr& term) {
  switch (term.op) {
    case Op::Constant: return term.bits >= 0;
    case Op::Cast: return isFloat(term[0].type) ? hasNoSign(term[0]) : isUnsigned(term[0].type);
    case Op::Multiply:
      if (term[0] == term[1]) return true;
      [[fallthrough]];
    case Op::Add:
    case Op::Divide:
    case Op::Min:
    case Op::Max: return std::ranges::all_of(term.operands, hasNoSign);
    case Op::Select: return hasNoSign(term[1]) && hasNoSign(term[2]);
    case Op::Call:
      if (term.name.starts_with("sqrt")) return hasNoSign(term[0]);
      return term.name.starts_with("fabs") || term.name.starts_with("hypot") ||
             term.name == "exp" || term.name == "expf";
    default: return false;
  }
}

/// A temporary stands for the values that it is given.
bool isNeverMinusZero(const Model& model, const Expr& term) {
  if (hasNoSign(term) || (term.op == Op::Cast && !isFloat(term[0].type))) return true;
  if (term.op != Op::Load || model.buffers.at(term.name).kind != Buffer::Kind::Temporary)
    return false;
  return std::ranges::all_of(model.statements, [&](const Statement& other) {
    return other.target.name != term.name || hasNoSign(other.value);
  });
}

/// How far a zero's sign in the buffer `name` reaches.
enum class Reach { Nowhere, SignOfZero, Value };

Reach reachIn(const Expr& expr, const std::string& name) {
  if (expr.op == Op::Load && expr.name == name) return Reach::SignOfZero;
  Reach reach = Reach::Nowhere;
  for (const Expr& operand : expr.operands) reach = std::max(reach, reachIn(operand, name));
  if (reach != Reach::SignOfZero) return reach;
  if (!isFloat(expr.type)) return Reach::Nowhere;
  if (expr.op == Op::Divide && reachIn(expr[1], name) != Reach::Nowhere) return Reach::Value;
  if (expr.op != Op::Call) return reach;
  const bool isEven = expr.name == "exp" || expr.name == "expf" || expr.name.starts_with("fabs");
  return isEven ? Reach::Nowhere : Reach::Value;
}

/// Whether nothing can tell which zero the buffer holds, as in `exp(x - greatest)`.
bool hidesSignOfZero(const Model& model, const std::string& name) {
  const Scalar* scalar = findScalar(model.region, name);
  if (model.buffers.at(name).kind != Buffer::Kind::Temporary || (scalar && scalar->liveOut))
    return false;
  return std::ranges::all_of(model.statements, [&](const Statement& s) {
    const Reach allowed = s.target.name == name ? Reach::SignOfZero : Reach::Nowhere;
    return reachIn(s.value, name) <= allowed && reachIn(s.target, name) <= allowed &&
           (!s.guard || reachIn(*s.guard, name) != Reach::Value);
  });
}

/// Whether storing the target's own value back can do no harm.
bool isStoredAnyway(const Model& model, const Statement& statement) {
  if (model.buffers.at(statement.target.name).kind != Buffer::Kind::Array) return true;
  return std::ranges::any_of(model.statements, [&](const Statement& other) {
    return other.target == statement.target && !other.guard && !isIndirect(other.target) &&
           other.limits.empty() && other.loops.size() <= statement.loops.size() &&
           std::equal(other.loops.begin(), other.loops.end(), statement.loops.begin()) &&
           std::ranges::all_of(
               other.domain, [&](const Affine& bound) { return implies(statement.domain, bound); });
  });
}

}  // namespace

Expr largestOf(Type type) {
  if (isFloat(type)) return real(std::numeric_limits<double>::infinity(), type);
  const int unusedBits = 64 - 8 * bytesOf(type) + (isUnsigned(type) ? 0 : 1);
  return integer(static_cast<int64_t>(~uint64_t{0} >> unusedBits), type);
}

Expr smallestOf(Type type) {
  if (isFloat(type)) return real(-std::numeric_limits<double>::infinity(), type);
  return integer(isUnsigned(type) ? 0 : -largestOf(type).bits - 1, type);
}

bool isAssertedReduction(const Model& model, const Statement& statement) {
  return std::ranges::any_of(statement.loops, [&](int loop) {
    const auto shared = model.sharedLoops.find(loop);
    return shared != model.sharedLoops.end() &&
           std::ranges::count(shared->second.reductions, statement.target.name) > 0;
  });
}

std::optional<Expr> asMinOrMax(const Expr& select) { return readChoice(select, false); }

bool findExtreme(const Model& model, Statement& statement) {
  const Expr& target = statement.target;
  const bool isAsserted = isAssertedReduction(model, statement);
  const bool loosely = !isFloat(target.type) || model.fp == FpMode::Fast || isAsserted;
  std::optional<Expr> guard = statement.guard;
  Expr value = statement.value;
  if (guard && contains(*guard, target)) {  // if (x > m) m = x
    const bool isNested = guard->op == Op::And;
    value = make(Op::Select, {isNested ? (*guard)[1] : *guard, value, target});
    guard = isNested ? std::optional((*statement.guard)[0]) : std::nullopt;
    if ((guard && contains(*guard, target)) || !(isAsserted || isStoredAnyway(model, statement)))
      return false;
  }

  std::optional<Expr> update = readExtreme(value, loosely);
  if (!update) return false;
  // With the target first, a NaN among the terms is passed over, in whatever order they come.
  if ((*update)[1] == target && (loosely || update->op == Op::Call))
    std::swap(update->operands[0], update->operands[1]);
  if ((*update)[0] != target || contains((*update)[1], target)) return false;
  if (update->op == Op::Call) {
    // fmin and fmax are one operator to the rest of the model.
    const auto isRival = [&](const Statement& other) {
      return other.target.name == target.name && other.reduction == Op::Call &&
             other.value.name != update->name;
    };
    if (std::ranges::any_of(model.statements, isRival)) return false;
    // With no NaN to mind, one instruction does.
    if (model.fp == FpMode::Fast)
      update = make(update->name.starts_with("fmin") ? Op::Min : Op::Max, update->operands);
  } else if (!loosely && !isNeverMinusZero(model, (*update)[1]) &&
             !hidesSignOfZero(model, target.name)) {
    return false;
  }
  statement.guard = std::move(guard);
  statement.reduction = update->op;
  statement.value = std::move(*update);
  return true;
}

}  // namespace lw
