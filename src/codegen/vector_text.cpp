#include "codegen/vector_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "analysis/extremes.h"

namespace lw {
namespace {

/// In affineMask(), where the last lane must stay within the reach of lw_nearby().
constexpr int64_t kLargestStep = 1 << 20;

void addConjuncts(const Expr& condition, std::vector<Expr>& conjuncts) {
  if (condition.op != Op::And) return conjuncts.push_back(condition);
  for (const Expr& operand : condition.operands) addConjuncts(operand, conjuncts);
}

bool comparesIndexes(const Expr& expr) {
  return isComparison(expr.op) && expr[0].op == Op::Index && expr[1].op == Op::Index &&
         std::abs((expr[0].index - expr[1].index).coefficient(kLane)) <= kLargestStep;
}

}  // namespace

void VectorText::restart(Harmless harmless) {
  values_.forgetAll();
  harmless_ = std::move(harmless);
}

void VectorText::where(const std::vector<Expr>& conditions, const std::function<void()>& write) {
  std::vector<Expr> conjuncts;
  for (const Expr& condition : conditions) addConjuncts(condition, conjuncts);
  const Activity outside = activity_;
  const size_t outerBranches = std::exchange(branches_, 0);

  // One branch tests what cannot trap. At an edge of the domain it asks the lane furthest inside.
  std::vector<std::string> tests;
  std::vector<Expr> edges, others;
  for (const Expr& condition : conjuncts) {
    if (condition.op == Op::GreaterEqual && comparesIndexes(condition)) {
      const Affine margin = condition[0].index - condition[1].index;
      const int lane = margin.coefficient(kLane) > 0 ? lanes() - 1 : 0;
      tests.push_back(conditionText({margin.substitute({{kLane, lane}})}));
      if (varies(condition)) edges.push_back(condition);
    } else if (!varies(condition) && !needsBusyLane(condition)) {
      tests.push_back(scalar_.operand(condition));
    } else {
      others.push_back(condition);
    }
  }
  if (!tests.empty()) branchOn(fmt::to_string(fmt::join(tests, " && ")));
  for (const Expr& edge : edges) narrowTo(maskOf(edge));
  if (edges.size() == 1 && !outside.mask) activity_.isOccupied = true;
  for (const Expr& condition : others) {
    skipIfIdle(condition);
    if (varies(condition))
      narrowTo(maskOf(condition));
    else
      branchOn(scalar_(condition));
  }
  write();
  values_.close(std::exchange(branches_, outerBranches));
  activity_ = outside;
}

void VectorText::declare(const Expr& variable, const std::optional<Expr>& value) {
  const std::string type =
      varies(variable) ? values_.shapeOf(variable.type).name() : std::string(cName(variable.type));
  if (!value) return code_.line("{} {};", type, variable.name);
  code_.line("{} {} = {};", type, variable.name,
             varies(variable) ? valueOf(*value).parts[0] : scalar_(*value));
}

Expr VectorText::fold(const Expr& held, const Join& join) {
  if (lanes() > 2 && !isFloat(held.type))
    code_.line("{0} = {1}({0});", held.name, values_.shapeOf(held.type).helper("sealed"));
  return foldHalves(held, join);
}

Expr VectorText::foldHalves(const Expr& held, const Join& join) {
  if (lanes() == 2) return join(inLane(held, 0), inLane(held, 1));
  VectorText half(code_, scalar_, program_, lanes() / 2, lanes() / 2 * bytesOf(held.type));
  const Expr low = vectorRegister(held.name + "l", held.type);
  const Expr high = vectorRegister(held.name + "h", held.type);
  const Shape shape = values_.shapeOf(held.type);
  code_.line("{0} {1} = {2}({5}), {3} = {4}({5});", Shape{held.type, half.lanes()}.name(), low.name,
             shape.helper("low"), high.name, shape.helper("high"), held.name);
  const bool namesValues = join(low, high).op >= Op::Call;
  if (namesValues) code_.open("");
  half.assign(low, join(low, high));
  if (namesValues) code_.close();
  return half.foldHalves(low, join);
}

Vector VectorText::maskOf(const Expr& condition) {
  if (!varies(condition))
    return values_.splat(values_.maskType(), scalar_.operand(condition) + " ? -1 : 0");
  if (comparesIndexes(condition)) return affineMask(condition);
  if (isComparison(condition.op)) {
    const Vector a = valueOf(condition[0]), b = valueOf(condition[1]);
    return values_.compare(a, symbolOf(condition.op), b);
  }
  if (condition.op == Op::Not) return values_.prefix("~", maskOf(condition[0]));
  if (condition.op != Op::And && condition.op != Op::Or)
    return maskOf(make(Op::NotEqual, {condition, zeroOf(condition.type)}));

  const bool isAnd = condition.op == Op::And;
  const Vector first = values_.named(maskOf(condition[0]));
  const Vector second = within(isAnd ? first : values_.prefix("~", first), condition[1], first.type,
                               [&] { return values_.convert(maskOf(condition[1]), first.type); });
  return values_.infix(first, isAnd ? "&" : "|", second);
}

/// Only the distance between the two sides matters, so narrow lanes can hold it.
Vector VectorText::affineMask(const Expr& comparison) {
  const Affine difference = comparison[0].index - comparison[1].index;
  const Type type = values_.maskType();
  Expr bound = indexOf(-difference.without(kLane));
  if (type != Type::I64) bound = call("lw_nearby", type, {bound});
  return values_.compare(values_.ramp(type, difference.coefficient(kLane)), symbolOf(comparison.op),
                         values_.splat(type, scalar_(bound)));
}

void VectorText::narrowTo(const Vector& mask) {
  const std::optional<Vector>& outer = activity_.mask;
  activity_ = {outer ? values_.infix(*outer, "&", values_.named(values_.convert(mask, outer->type)))
                     : values_.named(mask),
               false};
}

/// Computes `expr`, as a vector of that type, for the busy lanes that are also in the mask.
Vector VectorText::within(const Vector& mask, const Expr& expr, Type type,
                          const std::function<Vector()>& compute) {
  const auto mindsMask = [&](const Expr& e) {
    return (e.op == Op::Load && !isHarmless(e)) || e.op == Op::Divide || e.op == Op::Remainder ||
           e.op == Op::Call || (e.op == Op::Cast && isFloat(e[0].type) && !isFloat(e.type));
  };
  if (!anyOf(expr, mindsMask)) return compute();
  const Activity outside = activity_;
  narrowTo(mask);
  Vector result;
  if (needsBusyLane(expr)) {
    result = values_.declare(type);
    values_.openIf(values_.any(*activity_.mask));
    activity_.isOccupied = true;
    values_.assign(result, compute());
    values_.close();
  } else {
    result = compute();
  }
  activity_ = outside;
  return result;
}

Vector VectorText::either(const std::string& condition, Type type,
                          const std::function<Vector()>& then,
                          const std::function<Vector()>& otherwise) {
  Vector result = values_.declare(type);
  values_.openIf(condition);
  values_.assign(result, then());
  values_.otherwise();
  values_.assign(result, otherwise());
  values_.close();
  return result;
}

Vector VectorText::selection(const Expr& select) {
  const auto then = [&] { return valueOf(select[1]); };
  const auto otherwise = [&] { return valueOf(select[2]); };
  if (!varies(select[0])) return either(scalar_(select[0]), select.type, then, otherwise);
  if (const std::optional<Expr> extreme = asMinOrMax(select)) return valueOf(*extreme);
  const Vector mask = values_.named(maskOf(select[0]));
  Vector a = within(mask, select[1], select.type, then);
  if (select[1].op == Op::Load && !isHarmless(select[1]) && isContiguous(select[1]) &&
      select[2] == zeroOf(select.type))
    return a;  // The lanes that it leaves out are zero already.
  const Vector b = within(values_.prefix("~", mask), select[2], select.type, otherwise);
  return values_.blend(mask, a, b);
}

/// Whether a part that is worked out once for all lanes may trap, so that some lane must want it.
bool VectorText::needsBusyLane(const Expr& expr) const {
  return anyOf(expr, [&](const Expr& e) {
    if (e.op == Op::Load && isHarmless(e)) return false;
    if (!varies(e)) return e.op == Op::Load || e.op == Op::Call || mayTrap(e);
    const auto layout = scalar_.layouts.find(e.name);
    return e.op == Op::Load && layout != scalar_.layouts.end() && layout->second.rowPointers;
  });
}

void VectorText::skipIfIdle(const Expr& expr) {
  if (activity_.isOccupied || !needsBusyLane(expr)) return;
  branchOn(values_.any(*activity_.mask));
  activity_.isOccupied = true;
}

void VectorText::branchOn(const std::string& condition) {
  values_.openIf(condition);
  ++branches_;
}

std::string VectorText::keyOf(const Expr& expr) const {
  std::string text = ScalarText{scalar_.layouts}(expr);
  if (!activity_.mask) return text;
  return fmt::format("{} where {}", text, fmt::join(activity_.mask->parts, ", "));
}

}  // namespace lw
