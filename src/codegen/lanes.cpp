#include "codegen/lanes.h"

#include <algorithm>
#include <utility>

#include "ir/certain.h"

namespace lw {
namespace {

/// Small enough that a product of two, or its multiple by a lane's number, cannot overflow an I32.
constexpr int64_t kSmall = 1 << 15;

std::optional<int64_t> constantIn(const Expr& expr) {
  if (expr.op == Op::Constant && !isFloat(expr.type)) return expr.bits;
  if (expr.op == Op::Index && expr.index.isConstant()) return expr.index.constant;
  if (expr.op == Op::Cast && bytesOf(expr.type) == 8 && !isFloat(expr.type))
    return constantIn(expr[0]);
  return std::nullopt;
}

std::optional<int64_t> smallConstantIn(const Expr& expr) {
  const std::optional<int64_t> value = constantIn(expr);
  return value && *value > -kSmall && *value < kSmall ? value : std::nullopt;
}

Expr widened(const Expr& expr) {
  const std::optional<int64_t> value = smallConstantIn(expr);
  return value ? indexOf(*value) : cast(Type::I64, expr);
}

Expr sum(const Expr& a, const Expr& b) {
  if (a.op == Op::Index && b.op == Op::Index) return indexOf(a.index + b.index);
  return constantIn(a) == 0 ? b : constantIn(b) == 0 ? a : make(Op::Add, {a, b});
}

Expr product(const Expr& a, const Expr& b) {
  if (constantIn(a) == 0 || constantIn(b) == 1) return a;
  if (constantIn(b) == 0 || constantIn(a) == 1) return b;
  if (smallConstantIn(a) && smallConstantIn(b)) return indexOf(*constantIn(a) * *constantIn(b));
  return make(Op::Multiply, {a, b});
}

Progression operator+(Progression a, const Progression& b) {
  a.irregular.insert(a.irregular.end(), b.irregular.begin(), b.irregular.end());
  return {sum(a.start, b.start), sum(a.step, b.step), std::move(a.irregular)};
}

Progression operator*(Progression a, const Expr& factor) {
  for (Progression::Term& term : a.irregular) term.scale = product(term.scale, factor);
  return {product(a.start, factor), product(a.step, factor), std::move(a.irregular)};
}

Progression progressionOf(const Expr& expr, bool signedWraps);

/// Takes an operator apart, if it gives the same result on operands that have been widened.
std::optional<Progression> throughOperator(const Expr& expr, bool signedWraps) {
  if (bytesOf(expr.type) < 8 && (expr.type != Type::I32 || signedWraps)) return std::nullopt;
  const auto of = [&](size_t operand) { return progressionOf(expr[operand], signedWraps); };
  switch (expr.op) {
    case Op::Index: return Progression{inLane(expr, 0), indexOf(expr.index.coefficient(kLane))};
    case Op::Indirect: return of(0);
    case Op::Cast:
      if (expr[0].op == Op::Index) return Progression{widened(inLane(expr, 0)), of(0).step};
      if (isFloat(expr[0].type) || (expr.type == Type::I32 && bytesOf(expr[0].type) >= 4)) break;
      return of(0);
    case Op::Negate: return of(0) * indexOf(-1);
    case Op::Add: return of(0) + of(1);
    case Op::Subtract: return of(0) + of(1) * indexOf(-1);
    case Op::Multiply:
      if (!varies(expr[0])) return of(1) * widened(expr[0]);
      if (!varies(expr[1])) return of(0) * widened(expr[1]);
      break;
    default: break;
  }
  return std::nullopt;
}

Progression progressionOf(const Expr& expr, bool signedWraps) {
  if (!varies(expr)) return {widened(expr)};
  const std::optional<Progression> parts = throughOperator(expr, signedWraps);
  // Several varying terms are better added up in their own, narrower type.
  if (parts &&
      (bytesOf(expr.type) == 8 || parts->irregular.size() + (constantIn(parts->step) != 0) <= 1))
    return *parts;
  return {.irregular = {{expr, indexOf(1)}}};
}

/// A Min or Max as the Select that it stands for.
Expr asSelect(const Expr& choice) {
  if (choice.op == Op::Select) return choice;
  const Op compares = choice.op == Op::Min ? Op::Greater : Op::Less;
  return make(Op::Select, {make(compares, choice.operands), choice[1], choice[0]});
}

/// Whether a comparison of two progressions comes out as `truth` in the first lane and the last,
/// and so in all. Nothing if it is any other condition.
std::optional<Expr> inAllLanes(const Expr& test, bool truth, int lanes, bool signedWraps) {
  if (test.op < Op::Less || test.op > Op::GreaterEqual ||
      (test[0].type != Type::I32 && test[0].type != Type::I64))
    return std::nullopt;
  const Progression a = progressionOf(test[0], signedWraps),
                    b = progressionOf(test[1], signedWraps);
  if (!a.irregular.empty() || !b.irregular.empty() || !smallConstantIn(a.step) ||
      !smallConstantIn(b.step))
    return std::nullopt;
  const auto at = [&](int lane) {
    const Expr holds = make(test.op, {sum(a.start, product(a.step, indexOf(lane))),
                                      sum(b.start, product(b.step, indexOf(lane)))});
    return truth ? holds : make(Op::Not, {holds});
  };
  return make(Op::And, {at(0), at(lanes - 1)});
}

}  // namespace

Expr vectorRegister(std::string name, Type type) {
  Expr held = variable(std::move(name), type);
  held.index = Affine::of(kLane);
  return held;
}

bool varies(const Expr& expr) { return usesIndex(expr, kLane); }

Expr inLane(const Expr& expr, const Affine& lane) {
  return rewrite(substitute(expr, {{kLane, lane}}), [&](const Expr& e) -> std::optional<Expr> {
    if (e.op != Op::Variable || !varies(e)) return std::nullopt;
    return load(e.name, e.type, {indexOf(lane)});
  });
}

std::optional<int64_t> Address::stride() const {
  return offsets.irregular.empty() ? constantIn(offsets.step) : std::nullopt;
}

Expr Address::offsetsInLanes() const {
  const Expr lane = indexOf(Affine::of(kLane));
  const auto& [start, step, irregular] = offsets;
  if (irregular.empty() && smallConstantIn(step))
    return cast(Type::I32, indexOf(lane.index * *constantIn(step)));
  if (irregular.size() == 1 && constantIn(step) == 0 && constantIn(irregular[0].scale) == 1 &&
      irregular[0].value.type <= Type::I32)
    return cast(Type::I32, irregular[0].value);
  Expr total = product(lane, step);
  for (const auto& [value, scale] : irregular)
    total = sum(total, product(cast(Type::I64, value), scale));
  return total;
}

std::optional<Address> addressOf(const Expr& load, const ScalarText& text, bool signedWraps) {
  const auto found = text.layouts.find(load.name);
  const Layout layout = found == text.layouts.end() ? Layout{{1}} : found->second;
  if (layout.rowPointers && varies(load[0])) return std::nullopt;
  Address address{load};
  for (size_t d = 0; d < load.operands.size(); ++d) {
    if (!varies(load[d])) continue;
    Progression subscript = progressionOf(load[d], signedWraps);
    const Expr start = std::exchange(subscript.start, indexOf(0));
    address.origin.operands[d] = start.op == Op::Index ? start : make(Op::Indirect, {start});
    address.offsets = address.offsets + subscript * indexOf(layout.strides[d]);
  }
  return address;
}

std::optional<Unclamped> withoutClamps(const Expr& load, int lanes, bool signedWraps) {
  std::optional<Unclamped> found;
  forEachCertain(load, [&](const Expr& e) {
    if (found || !varies(e) || (e.op != Op::Select && e.op != Op::Min && e.op != Op::Max)) return;
    const Expr select = asSelect(e);
    const bool truth = varies(select[1]) && !varies(select[2]);
    if (!truth && (varies(select[1]) || !varies(select[2]))) return;
    if (const std::optional<Expr> condition = inAllLanes(select[0], truth, lanes, signedWraps))
      found = {replaced(load, e, select[truth ? 1 : 2]), *condition};
  });
  if (!found) return std::nullopt;
  const std::optional<Unclamped> further = withoutClamps(found->load, lanes, signedWraps);
  if (!further) return found;
  return Unclamped{further->load, make(Op::And, {found->condition, further->condition})};
}

std::optional<int64_t> likelyStep(const Expr& value) {
  if (!varies(value)) return 0;
  if (isFloat(value.type)) return std::nullopt;
  switch (value.op) {
    case Op::Index: return smallConstantIn(indexOf(value.index.coefficient(kLane)));
    case Op::Load: return bytesOf(value.type) >= 4 ? std::optional<int64_t>(1) : std::nullopt;
    case Op::Cast:
    case Op::Remainder: return likelyStep(value[0]);
    case Op::BitAnd: return varies(value[1]) ? std::nullopt : likelyStep(value[0]);
    case Op::Add:
    case Op::Subtract: {
      const auto a = likelyStep(value[0]), b = likelyStep(value[1]);
      if (!a || !b) return std::nullopt;
      return value.op == Op::Add ? *a + *b : *a - *b;
    }
    case Op::Select:
    case Op::Min:
    case Op::Max: {
      const Expr& last = value.operands.back();
      return likelyStep(varies(last) ? last : value[value.operands.size() - 2]);
    }
    default: return std::nullopt;
  }
}

}  // namespace lw
