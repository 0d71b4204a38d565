#include "analysis/reach.h"

#include <algorithm>

#include "analysis/integer_reader.h"
#include "analysis/parameters.h"

namespace lw {
namespace {

class Walker {
 public:
  explicit Walker(const Model& model) : model_(model) {}

  std::vector<Touch> reaches;

  void walk(const Expr& expr, const Constraints& domain) {
    if (expr.op == Op::Load) reaches.push_back({expr, domain});
    const bool chooses = expr.op == Op::Select || expr.op == Op::And || expr.op == Op::Or;
    for (size_t i = 0; i < expr.operands.size(); ++i)
      walk(expr[i], chooses && i > 0 && hasLoad(expr[i])
                        ? narrowed(domain, expr[0], i == 1 && expr.op != Op::Or)
                        : domain);
  }

  Constraints narrowed(Constraints domain, const Expr& condition, bool truth) const {
    for (const Expr& part : conjunctsOf(truth ? condition : make(Op::Not, {condition}))) {
      const bool holds = part.op != Op::Not;
      const Expr& test = holds ? part : part[0];
      if (!isComparison(test.op)) continue;
      const std::optional<Affine> a = valueOf(test[0]), b = valueOf(test[1]);
      if (!a || !b) continue;
      if (test.op == (holds ? Op::Equal : Op::NotEqual)) {
        domain = join(domain, equal(*a, *b));
      } else if (test.op >= Op::Equal) {
        for (const Affine& distance : {*a - *b, *b - *a})
          if (implies(domain, distance)) domain.push_back(distance - 1);
      } else {
        const bool isStrict = (test.op == Op::Less || test.op == Op::Greater) == holds;
        domain.push_back(((test.op <= Op::LessEqual) == holds ? *b - *a : *a - *b) -
                         (isStrict ? 1 : 0));
      }
    }
    return domain;
  }

 private:
  /// Only of what cannot wrap around.
  std::optional<Affine> valueOf(const Expr& expr) const {
    if (isFloat(expr.type)) return std::nullopt;
    if (expr.op == Op::Index) return expr.index;
    if (keepsValue(expr)) return valueOf(expr[0]);
    if (expr.op == Op::Cast && expr[0].op == Op::Index && holdsCounters(expr.type))
      return expr[0].index;
    if (expr.op == Op::Constant &&
        expr.bits >= (isUnsigned(expr.type) ? 0 : -kLargestCoefficient) &&
        expr.bits <= kLargestCoefficient)
      return expr.bits;
    if (expr.op == Op::Variable && model_.parameters.contains(expr.name))
      return Affine::of(expr.name);
    if ((expr.op != Op::Add && expr.op != Op::Subtract) || isUnsigned(expr.type) ||
        model_.region.signedWraps)
      return std::nullopt;
    const std::optional<Affine> a = valueOf(expr[0]), b = valueOf(expr[1]);
    if (!a || !b) return std::nullopt;
    return expr.op == Op::Add ? *a + *b : *a - *b;
  }

  /// Whether it holds the value of every counter, which is all that an Index in a value stands for.
  bool holdsCounters(Type type) const {
    bool holds = true;
    forEach(model_.region.body, [&](const Stmt& stmt) {
      const auto* loop = std::get_if<For>(&stmt.node);
      holds =
          holds && (!loop || loop->counter.type == type || keepsValue(cast(type, loop->counter)));
    });
    return holds;
  }

  const Model& model_;
};

}  // namespace

std::vector<Touch> reachesOf(const Model& model, const Statement& statement) {
  Walker walker(model);
  Constraints domain = statement.domain;
  // A limit is read even where its loop is empty, and the inner iterators mean nothing there.
  for (const Limit& limit : statement.limits) {
    Constraints outside = limit.outside;
    for (auto name = std::ranges::find(statement.iterators, limit.iterator);
         name != statement.iterators.end(); ++name)
      outside = join(outside, equal(Affine::of(*name), 0));
    walker.walk(limit.value, outside);
  }
  if (statement.guard) {
    walker.walk(*statement.guard, domain);
    domain = walker.narrowed(domain, *statement.guard, true);
  }
  walker.walk(statement.target, domain);
  walker.walk(statement.value, domain);
  return std::move(walker.reaches);
}

}  // namespace lw
