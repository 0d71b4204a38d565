#include "frontend/clause_check.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "ir/uses.h"

namespace lw {
namespace {

/// Finds the subscripts that an array certainly takes, where loops have constant bounds.
class ConstantFootprint {
 public:
  ConstantFootprint(const Block& block, std::string array, size_t dimension)
      : array_(std::move(array)), dimension_(dimension) {
    visit(block);
  }

  /// A subscript outside [lower, lower + length), if there is one.
  std::optional<int64_t> outside(int64_t lower, int64_t length) const {
    for (const int64_t subscript : extremes_)
      if (subscript < lower || subscript >= checkedAdd(lower, length)) return subscript;
    return std::nullopt;
  }

 private:
  struct Interval {
    int64_t low, high;
  };

  void visit(const Block& block) {
    for (const Stmt& stmt : block) {
      if (const auto* assign = std::get_if<Assign>(&stmt.node)) {
        visit(assign->target);
        visit(assign->value);
      } else if (const auto* loop = std::get_if<For>(&stmt.node)) {
        const std::optional<Interval> values = valuesOf(*loop);
        if (values && values->low > values->high) continue;
        if (values) counters_[loop->counter.name] = *values;
        visit(loop->body);
        counters_.erase(loop->counter.name);
      }
    }
  }

  void visit(const Expr& expr) {
    if (expr.op == Op::Select || expr.op == Op::And || expr.op == Op::Or) return visit(expr[0]);
    for (const Expr& operand : expr.operands) visit(operand);
    if (expr.op != Op::Load || expr.name != array_ || dimension_ >= expr.operands.size()) return;
    const std::optional<Affine> subscript = affineOf(expr[dimension_]);
    if (!subscript) return;
    Interval range{subscript->constant, subscript->constant};
    for (const auto& [name, factor] : subscript->terms) {
      const auto [low, high] = counters_.at(name);
      range.low = checkedAdd(range.low, checkedMultiply(factor, factor > 0 ? low : high));
      range.high = checkedAdd(range.high, checkedMultiply(factor, factor > 0 ? high : low));
    }
    extremes_.insert(extremes_.end(), {range.high, range.low});
  }

  static std::optional<Interval> valuesOf(const For& loop) {
    const Expr& test = loop.condition;
    if (loop.step != 1 || (test.op != Op::Less && test.op != Op::LessEqual) ||
        uncast(test[0]) != loop.counter || test[1].op != Op::Constant || isFloat(test[1].type) ||
        loop.first.op != Op::Constant)
      return std::nullopt;
    return Interval{loop.first.bits, checkedAdd(test[1].bits, test.op == Op::Less ? -1 : 0)};
  }

  std::optional<Affine> affineOf(const Expr& expr) const {
    if (isFloat(expr.type) || bytesOf(expr.type) < 4) return std::nullopt;
    if (expr.op == Op::Constant) return expr.bits;
    if (expr.op == Op::Cast) return affineOf(expr[0]);
    if (expr.op == Op::Variable && counters_.contains(expr.name)) return Affine::of(expr.name);
    if (expr.op != Op::Add && expr.op != Op::Subtract && expr.op != Op::Multiply)
      return std::nullopt;
    const std::optional<Affine> left = affineOf(expr[0]), right = affineOf(expr[1]);
    if (!left || !right) return std::nullopt;
    if (expr.op != Op::Multiply) return expr.op == Op::Add ? *left + *right : *left - *right;
    if (left->isConstant()) return *right * left->constant;
    if (right->isConstant()) return *left * right->constant;
    return std::nullopt;
  }

  std::string array_;
  size_t dimension_;
  std::map<std::string, Interval> counters_;
  std::vector<int64_t> extremes_;
};

std::optional<std::string> checkSections(const ClauseItem& item, const Region& region,
                                         const std::string& name) {
  for (size_t i = 0; i < item.sections.size(); ++i) {
    const auto& [bracket, lower, length] = item.sections[i];
    if (!length.constant || (!lower.tokens.empty() && !lower.constant)) continue;
    try {
      const ConstantFootprint footprint(region.body, name, i);
      if (const auto subscript = footprint.outside(lower.constant.value_or(0), *length.constant))
        return fmt::format("the section of '{}' is too short: the loops reach subscript {}",
                           item.path, *subscript);
    } catch (const Refusal&) {
      return std::nullopt;  // Numbers that overflow show nothing.
    }
  }
  return std::nullopt;
}

/// Whether the first thing that the block's text does with a scalar is to read it.
bool isReadFirst(const Block& block, const std::string& name) {
  std::optional<bool> answer;
  const auto read = [&](const Expr& expr) {
    if (!answer && refersTo(expr, name)) answer = true;
  };
  const auto write = [&](const Expr& target) {
    std::ranges::for_each(target.operands, read);
    if (!answer && target.name == name) answer = false;
  };
  forEach(block, [&](const Stmt& stmt) {
    if (const auto* assign = std::get_if<Assign>(&stmt.node)) {
      read(assign->value);
      write(assign->target);
    } else if (const auto* loop = std::get_if<For>(&stmt.node)) {
      read(loop->first);
      write(loop->counter);
      read(loop->condition);
    } else if (const auto* branch = std::get_if<If>(&stmt.node)) {
      read(branch->condition);
    }
  });
  return answer.value_or(false);
}

std::optional<std::string> checkItem(const Clause& clause, const ClauseItem& item,
                                     const Region& region, const std::string& name) {
  if (clause.name == "reduction" && !isOnlyReduced(region.body, name, clause.keyword))
    return fmt::format("'{}' is not only updated with '{}'", item.path, clause.keyword);
  const auto scalar = std::ranges::find(region.scalars, name, &Scalar::name);
  if (clause.name == "private" && scalar != region.scalars.end()) {
    if (isReadFirst(region.body, name))
      return fmt::format("'{}' is not private: it is read before it is written", item.path);
    if (scalar->liveOut)
      return fmt::format("'{}' is not private: it may be read after the loops", item.path);
  }
  return checkSections(item, region, name);
}

int64_t positiveValueOf(const ClauseItem& item) {
  if (item.value.constant.value_or(0) <= 0)
    throw DirectiveError(item.value.tokens.begin, "expected a positive integer constant");
  return *item.value.constant;
}

}  // namespace

std::vector<ClauseWarning> checkClauses(const std::vector<Clause>& clauses,
                                        const BoundRegion& bound) {
  std::vector<ClauseWarning> warnings;
  for (const Clause& clause : clauses) {
    for (const ClauseItem& item : clause.items) {
      for (const std::string& name : bound.namesUnder(item.path)) {
        const std::optional<std::string> fault = checkItem(clause, item, bound.region, name);
        if (!fault) continue;
        warnings.push_back({item.object.begin, *fault + "; the clause is ignored"});
        break;
      }
    }
  }
  return warnings;
}

Hints hintsOf(const std::vector<Clause>& clauses, const BoundRegion& bound) {
  Hints hints;
  for (const Clause& clause : clauses) {
    if (clause.name == "hardware") hints.hardware = clause.keyword;
    if (clause.name == "thread_count_max")
      hints.maxThreads =
          std::min<int64_t>(positiveValueOf(clause.items[0]), std::numeric_limits<int>::max());
    if (clause.name != "input_size") continue;
    for (const ClauseItem& item : clause.items) {
      const int64_t size = positiveValueOf(item);
      for (const std::string& name : bound.namesUnder(item.path)) hints.sizes[name] = size;
    }
  }
  return hints;
}

}  // namespace lw
