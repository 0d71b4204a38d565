#include <fmt/core.h>

#include <algorithm>

#include "analysis/array_uses.h"
#include "analysis/exit_values.h"
#include "analysis/loop_reader.h"
#include "analysis/model.h"
#include "analysis/parameters.h"
#include "analysis/privatise.h"
#include "ir/math.h"
#include "support/error.h"

namespace lw {
namespace {

constexpr size_t kMostStatements = 100;
constexpr size_t kDeepestNest = 12;
constexpr size_t kLargestFormula = 200;

/// What holds at a place in the region.
struct Place {
  Scope scope;
  std::optional<Expr> guard;
  /// Integer variables whose value is a formula in the counters and parameters.
  std::map<std::string, Expr> formulas;

  Expr withFormulas(const Expr& expr) const {
    return rewrite(expr, [&](const Expr& e) -> std::optional<Expr> {
      const auto found = e.op == Op::Variable ? formulas.find(e.name) : formulas.end();
      if (found == formulas.end()) return std::nullopt;
      return found->second;
    });
  }

  void forgetAssignedIn(const Block& block) {
    std::erase_if(formulas, [&](const auto& entry) { return assigns(block, entry.first); });
  }

  void addGuard(const Expr& condition) {
    guard = guard ? make(Op::And, {*guard, condition}) : condition;
  }
};

bool hasLoad(const Expr& expr) {
  return anyOf(expr, [](const Expr& e) { return e.op == Op::Load; });
}

class Builder {
 public:
  Builder(const Region& region, FpMode fp) : model_{region, fp}, source_(privatise(region)) {}

  Model build() && {
    Place top;
    add(source_.body, top);
    arrays_.resolve(model_);
    defineExitValues(model_, exits_);
    return std::move(model_);
  }

 private:
  void add(const Block& block, Place& place) {
    for (const Stmt& stmt : block) {
      line_ = stmt.line;
      std::visit([&](const auto& node) { add(node, place); }, stmt.node);
    }
  }

  void add(const Declare& declare, const Place& place) {
    std::vector<Expr> subscripts;
    subscripts.reserve(place.scope.iterators.size());
    for (const std::string& iterator : place.scope.iterators)
      subscripts.push_back(indexOf(Affine::of(iterator)));
    temporaries_[declare.name] = load(declare.name, declare.type, std::move(subscripts));
    model_.buffers[declare.name] = {Buffer::Kind::Temporary, declare.type};
  }

  void add(const Assign& assign, Place& place) {
    const Expr& target = assign.target;
    if (target.op == Op::Variable && place.scope.counters.contains(target.name))
      throw Refusal(line_, fmt::format("the body changes the loop counter '{}'", target.name));
    addStatement(translate(target, place), translate(assign.value, place), place);
    if (target.op != Op::Variable) return;

    if (source_.copiedOut.contains(target.name)) keepLastInstance(model_.statements.back());
    Expr formula = place.withFormulas(assign.value);
    place.formulas.erase(target.name);
    if (isFormula(formula, place)) place.formulas[target.name] = std::move(formula);
  }

  void add(const For& loop, Place& place) {
    if (place.scope.iterators.size() == kDeepestNest)
      throw Refusal(line_, fmt::format("it is more than {} loops deep", kDeepestNest));
    place.forgetAssignedIn(loop.body);
    const For header{loop.counter, loop.declares, place.withFormulas(loop.first),
                     place.withFormulas(loop.condition), loop.step};
    LoopReading reading = readLoop(model_, place.scope, header, loopCount_++, line_);
    const Scalar* shared = findScalar(loop.counter.name);
    if (shared && shared->liveOut) {
      if (place.guard)
        throw Refusal(line_, fmt::format("the counter '{}' is read after the nest, and whether its "
                                         "loop runs depends on data",
                                         shared->name));
      exits_.push_back({loop.counter, place.scope, std::move(reading.exitValue)});
    }
    Place inside{std::move(reading.inside), place.guard, place.formulas};
    add(loop.body, inside);
  }

  /// An arm narrows the domain where it can, and guards its statements otherwise.
  void add(const If& branch, Place& place) {
    std::optional<Expr> test;
    for (const bool truth : {true, false}) {
      const Block& arm = truth ? branch.then : branch.otherwise;
      if (arm.empty()) continue;
      Place inside = place;
      IntegerReader reader(model_, place.scope);
      if (const auto constraints = reader.condition(place.withFormulas(branch.condition), truth)) {
        reader.assumeNoWrap(place.scope.domain);
        inside.scope.domain = join(inside.scope.domain, *constraints);
      } else {
        if (!test) test = evaluateOnce(branch, place);
        inside.addGuard(truth ? *test : make(Op::Not, {*test}));
      }
      add(arm, inside);
    }
    place.forgetAssignedIn(branch.then);
    place.forgetAssignedIn(branch.otherwise);
  }

  /// The arms may change what the condition read, so it is saved unless one statement follows.
  Expr evaluateOnce(const If& branch, const Place& place) {
    Expr test = translate(place.withFormulas(branch.condition), place);
    const bool isLone = branch.otherwise.empty() && branch.then.size() == 1 &&
                        std::holds_alternative<Assign>(branch.then[0].node);
    if (isLone || !hasLoad(test)) return test;
    const std::string name = fmt::format("lw_if{}", model_.statements.size());
    add(Declare{name, Type::I32}, place);
    addStatement(temporaries_.at(name), make(Op::Not, {make(Op::Not, {test})}), place);
    return temporaries_.at(name);
  }

  void addStatement(Expr target, Expr value, const Place& place) {
    if (model_.statements.size() == kMostStatements)
      throw Refusal(line_, fmt::format("it has more than {} statements", kMostStatements));
    const Scope& scope = place.scope;
    model_.statements.push_back({"", line_, scope.iterators, scope.loops, scope.domain,
                                 std::move(target), std::move(value), place.guard});
  }

  void keepLastInstance(Statement& statement) {
    for (const auto& [name, last] : lastIteration(model_, statement.domain, statement.iterators))
      statement.domain = join(statement.domain, equal(Affine::of(name), last));
  }

  bool isFormula(const Expr& expr, const Place& place) const {
    size_t size = 0;
    return !anyOf(expr, [&](const Expr& e) {
      if (++size > kLargestFormula || isFloat(e.type) || e.op == Op::Load) return true;
      if (e.op != Op::Variable || place.scope.counters.contains(e.name)) return false;
      const Scalar* scalar = findScalar(e.name);
      return !scalar || scalar->written;
    });
  }

  Expr translate(const Expr& expr, const Place& place) {
    return rewrite(expr, [&](const Expr& e) -> std::optional<Expr> {
      if (e.op == Op::Variable) return translateVariable(e, place);
      if (e.op == Op::Load) return translateLoad(e, place);
      if (e.op == Op::Call && model_.fp == FpMode::Strict && model_.region.mathErrno &&
          findMathFunction(e.name)->setsErrno)
        throw Refusal(line_, fmt::format("'{}' may set errno, which --fp=strict keeps; "
                                         "-fno-math-errno lifts this",
                                         e.name));
      return std::nullopt;
    });
  }

  Expr translateVariable(const Expr& expr, const Place& place) {
    const auto& counters = place.scope.counters;
    if (counters.contains(expr.name)) return cast(expr.type, indexOf(counters.at(expr.name)));
    if (temporaries_.contains(expr.name)) return temporaries_.at(expr.name);
    const Scalar* scalar = findScalar(expr.name);
    if (!scalar || isCounter(expr.name))
      throw Refusal(line_, fmt::format("the counter '{}' is used outside its loop", expr.name));
    if (!scalar->written) return expr;
    model_.buffers[expr.name] = {Buffer::Kind::Scalar, expr.type};
    return load(expr.name, expr.type, {});
  }

  Expr translateLoad(const Expr& expr, const Place& place) {
    IntegerReader reader(model_, place.scope);
    std::vector<Polynomial> subscripts;
    for (const Expr& subscript : expr.operands) {
      const std::optional<Polynomial> value = reader.subscript(place.withFormulas(subscript));
      if (!value)
        throw Refusal(line_, fmt::format("the subscript '{}' of '{}' is not affine",
                                         toString(subscript), expr.name));
      subscripts.push_back(*value);
    }
    reader.assumeNoWrap(place.scope.domain);
    return arrays_.add(expr, std::move(subscripts), place.scope.iterators, line_);
  }

  const Scalar* findScalar(const std::string& name) const {
    const auto found = std::ranges::find(model_.region.scalars, name, &Scalar::name);
    return found == model_.region.scalars.end() ? nullptr : &*found;
  }

  bool isCounter(const std::string& name) const {
    bool found = false;
    forEach(source_.body, [&](const Stmt& stmt) {
      const auto* loop = std::get_if<For>(&stmt.node);
      found = found || (loop && loop->counter.name == name);
    });
    return found;
  }

  Model model_;
  Privatised source_;
  ArrayUses arrays_;
  std::map<std::string, Expr> temporaries_;
  std::vector<CounterExit> exits_;
  int loopCount_ = 0;
  int line_ = 0;
};

void checkMagnitudes(const Statement& statement) {
  Constraints affines = statement.domain;
  for (const Expr& access : accessesOf(statement))
    for (const Expr& subscript : access.operands) affines.push_back(subscript.index);
  const auto isHuge = [](const auto& term) { return std::abs(term.second) > kLargestCoefficient; };
  for (const Affine& affine : affines)
    if (std::abs(affine.constant) > kLargestParameter || std::ranges::any_of(affine.terms, isHuge))
      throw Refusal(statement.line, "a bound or subscript has a constant too large to analyse");
}

/// The survey reads a row pointer for every row that a statement may touch.
void checkRowsExist(const Model& model, const Statement& statement) {
  const std::vector<Expr> certain = certainAccessesOf(statement);
  for (const Expr& access : accessesOf(statement)) {
    const auto isSameRow = [&](const Expr& e) {
      return e.name == access.name && e[0] == access[0];
    };
    if (model.buffers.at(access.name).rowPointers && std::ranges::none_of(certain, isSameRow))
      throw Refusal(
          statement.line,
          fmt::format("a row pointer of '{}' is read only under a condition", access.name));
  }
}

}  // namespace

Model buildModel(const Region& region, FpMode fp) {
  Model model = Builder(region, fp).build();
  for (const Statement& statement : model.statements) {
    checkMagnitudes(statement);
    checkRowsExist(model, statement);
  }
  nameStatements(model);
  return model;
}

}  // namespace lw
