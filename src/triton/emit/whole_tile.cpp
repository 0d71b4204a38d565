#include "triton/emit/whole_tile.h"

#include <algorithm>
#include <set>

#include "analysis/extremes.h"
#include "triton/lower/elements.h"
#include "triton/lower/statements.h"
#include "triton/lower/tensor.h"

namespace lw::triton {
namespace {

constexpr int64_t kLargestStep = 1 << 20;
const Expr kTrue = integer(1, Type::I32);

class Speculation {
 public:
  /// With no length, nothing is assumed of what moves along the counter.
  Speculation(const Block& body, const std::string& counter, int64_t length)
      : counter_(counter), length_(length), tile_{body} {
    for (const Stmt& stmt : body)
      if (const auto* declare = std::get_if<Declare>(&stmt.node))
        temporaries_.insert(declare->name);
  }

  WholeTile run() && {
    rewriteReads(tile_.body, [&](const Expr& e) { return std::optional(unwrapped(e)); });
    for (const Stmt& stmt : tile_.body)
      if (const auto* guarded = std::get_if<If>(&stmt.node)) assume(guarded->condition);
    rewriteReads(tile_.body, [&](const Expr& e) -> std::optional<Expr> {
      if (e.op == Op::Select && isPlainLoad(e[1])) assume(e[0]);
      return std::nullopt;
    });
    rewriteReads(tile_.body, [&](const Expr& e) { return std::optional(simplified(e)); });
    for (Stmt& stmt : tile_.body)
      if (const auto* guarded = std::get_if<If>(&stmt.node); guarded && guarded->condition == kTrue)
        stmt = Stmt(guarded->then.at(0));
    return std::move(tile_);
  }

 private:
  /// An integer that goes up by `step` from one element to the next, if `needs` hold.
  struct Line {
    int64_t step = 0;
    std::vector<Expr> needs;
  };

  static bool isPlainLoad(const Expr& expr) {
    return isInArray(expr) || (expr.operands.size() == 1 && isPlainLoad(expr[0]));
  }

  /// Whether it can be worked out before the tile, to no harm.
  bool isKnownAhead(const Expr& expr) const {
    return !anyOf(expr, [&](const Expr& e) {
      return isInArray(e) || (e.op == Op::Variable && temporaries_.contains(e.name));
    });
  }

  Expr atStart(const Expr& expr) const {
    return substitute(expr, {{counter_, Affine::of(kTileStart)}});
  }

  /// In 64 bits, where it has not wrapped round.
  Expr atEnd(const Expr& expr, int64_t step) const {
    const Expr first = converted(Type::I64, atStart(expr));
    return step == 0 ? first : make(Op::Add, {first, integer(step * (length_ - 1))});
  }

  void needNoWrap(const Expr& expr, Line& line) const {
    if (line.step == 0 || expr.type == Type::I64 ||
        (expr.op == Op::Cast && expr[0].op == Op::Index))
      return;
    const Expr limit = integer((line.step > 0 ? largestOf : smallestOf)(expr.type).bits);
    line.needs.push_back(
        make(line.step > 0 ? Op::LessEqual : Op::GreaterEqual, {atEnd(expr, line.step), limit}));
  }

  std::optional<Line> lineOf(const Expr& expr) const {
    if (!usesIndex(expr, counter_)) return Line();
    if (length_ == 0) return std::nullopt;
    if (expr.type != Type::I32 && expr.type != Type::I64) return std::nullopt;
    if (expr.op == Op::Index) return Line{expr.index.coefficient(counter_)};
    const bool isSum = expr.op == Op::Add || expr.op == Op::Subtract;
    if (expr.op != Op::Cast && expr.op != Op::Multiply && !isSum) return std::nullopt;
    std::optional<Line> line = lineOf(expr[0]);
    if (line && expr.op == Op::Cast) needNoWrap(expr[0], *line);
    if (!line || expr.op == Op::Cast) return line;
    const std::optional<Line> second = lineOf(expr[1]);
    if (!second) return std::nullopt;
    line->needs.insert(line->needs.end(), second->needs.begin(), second->needs.end());
    if (isSum)
      line->step += expr.op == Op::Add ? second->step : -second->step;
    else if (expr[1].op == Op::Constant && expr[1].bits > -kLargestStep &&
             expr[1].bits < kLargestStep)
      line->step *= expr[1].bits;
    else
      return std::nullopt;
    return std::abs(line->step) < kLargestStep ? line : std::nullopt;
  }

  void require(const std::vector<Expr>& conditions) {
    for (const Expr& condition : conditions)
      if (std::ranges::count(tile_.conditions, condition) == 0)
        tile_.conditions.push_back(condition);
  }

  /// Between two multiples of `n`, `x // n` stands still and `x % n` moves as `x` does.
  Expr unwrapped(Expr expr) {
    for (Expr& operand : expr.operands) operand = unwrapped(std::move(operand));
    if ((expr.op != Op::Remainder && expr.op != Op::Divide) || usesIndex(expr[1], counter_) ||
        !isKnownAhead(expr))
      return expr;
    const std::optional<Line> found = lineOf(expr[0]);
    if (!found || found->step <= 0 ||
        (expr[1].op == Op::Constant && expr[1].bits < found->step * length_))
      return expr;
    Line line = *found;
    const Expr first = atStart(expr[0]), rest = make(Op::Remainder, {first, expr[1]});
    needNoWrap(expr[0], line);
    require(line.needs);
    require({make(Op::GreaterEqual, {first, number(0, expr.type)}),
             make(Op::Less, {atEnd(rest, line.step), converted(Type::I64, expr[1])})});
    if (expr.op == Op::Divide) return atStart(expr);
    const Affine moved = (Affine::of(counter_) - Affine::of(kTileStart)) * line.step;
    return make(Op::Add, {rest, cast(expr.type, indexOf(moved))});
  }

  void assume(const Expr& condition) {
    if (condition.op == Op::And) {
      assume(condition[0]);
      return assume(condition[1]);
    }
    if (!isKnownAhead(condition)) return;
    if (!usesIndex(condition, counter_)) {
      require({condition});
      return assumed_.push_back(condition);
    }
    if (condition.op < Op::Less || condition.op > Op::GreaterEqual) return;
    const bool ascends = condition.op <= Op::LessEqual;
    const Expr &less = condition[ascends ? 0 : 1], &more = condition[ascends ? 1 : 0];
    std::optional<Line> low = lineOf(less), high = lineOf(more);
    if (!low || !high) return;
    // The usual `index < n` at the tile's end also shows that the index has not wrapped round.
    if (high->step != 0 || low->step < 0) needNoWrap(less, *low);
    needNoWrap(more, *high);
    require(low->needs);
    require(high->needs);
    const Op op =
        condition.op == Op::Less || condition.op == Op::Greater ? Op::Less : Op::LessEqual;
    require({low->step > high->step ? make(op, {atEnd(less, low->step), atEnd(more, high->step)})
                                    : atStart(condition)});
    assumed_.push_back(condition);
  }

  Expr simplified(Expr expr) const {
    if (expr.type == Type::I32 && std::ranges::count(assumed_, expr) > 0) return kTrue;
    for (Expr& operand : expr.operands) operand = simplified(std::move(operand));
    if ((expr.op == Op::Select || expr.op == Op::And) && expr[0] == kTrue) return expr[1];
    return expr.op == Op::And && expr[1] == kTrue ? expr[0] : expr;
  }

  const std::string& counter_;
  int64_t length_;
  WholeTile tile_;
  std::set<std::string> temporaries_;
  std::vector<Expr> assumed_;
};

}  // namespace

WholeTile wholeTileOf(const Block& body, const std::string& counter, int64_t length) {
  return Speculation(body, counter, length).run();
}

WholeTile wholeRowOf(const Block& body, const std::string& counter) {
  return Speculation(body, counter, 0).run();
}

}  // namespace lw::triton
