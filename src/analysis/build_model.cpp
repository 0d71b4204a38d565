#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "analysis/access_check.h"
#include "analysis/aliases.h"
#include "analysis/checks.h"
#include "analysis/conditions.h"
#include "analysis/exit_values.h"
#include "analysis/loop_reader.h"
#include "analysis/model.h"
#include "analysis/parameters.h"
#include "analysis/privatise.h"
#include "analysis/scans.h"
#include "analysis/translator.h"
#include "ir/uses.h"
#include "support/error.h"

namespace lw {
namespace {

constexpr size_t kMostStatements = 500;
constexpr size_t kDeepestNest = 12;
constexpr size_t kLongestSplitArm = 48;

class Builder {
 public:
  Builder(const Region& region, FpMode fp, const std::set<std::string>& unsteady)
      : model_{region, fp},
        source_(privatise(region)),
        translator_(model_, source_.body, unsteady) {}

  /// Fails if it relied on an array that it cannot show to stay the same, and adds that to
  /// `unsteady`.
  std::optional<Model> build(std::set<std::string>& unsteady) && {
    NestPlace top;
    add(source_.body, top);
    translator_.finish();
    orderChecks(model_);
    for (const std::string& name : source_.persistent) model_.buffers.at(name).persists = true;
    mergeScans(model_);
    const size_t known = unsteady.size();
    for (const Statement& statement : model_.statements)
      for (const Expr& read : readsOf(statement))
        if (translator_.trusted().contains(read.name) && mayChange(model_, read))
          unsteady.insert(read.name);
    if (unsteady.size() > known) return std::nullopt;
    findTwins(model_, translator_.trusted());
    defineExitValues(model_, exits_);
    return std::move(model_);
  }

 private:
  void add(const Block& block, NestPlace& place) {
    for (const Stmt& stmt : block) {
      translator_.line = stmt.line;
      std::visit([&](const auto& node) { add(node, place); }, stmt.node);
    }
  }

  void add(const Declare& declare, const NestPlace& place) { translator_.declare(declare, place); }

  void add(const Assign& assign, NestPlace& place) {
    const Expr& target = assign.target;
    addStatement(translator_.translate(target, place), translator_.translate(assign.value, place),
                 place);
    if (target.op != Op::Variable) return;
    if (source_.copiedOut.contains(target.name)) keepLastInstance(model_.statements.back());
    translator_.remember(place, target.name, assign.value);
  }

  /// One that is under a condition is part of a check; see isCheck().
  void add(const Fail& /*path*/, const NestPlace& /*place*/) const {
    refuse("it stops the program or throws", "mark a loop that does not hold that");
  }

  void add(const For& loop, NestPlace& place) {
    const std::string& name = loop.counter.name;
    if (place.scope.iterators.size() == kDeepestNest)
      refuse(fmt::format("it is more than {} loops deep", kDeepestNest), "mark an inner loop");
    if (std::ranges::count(place.scope.iterators, name) > 0)
      refuse(fmt::format("'{}' is already the counter of an outer loop", name),
             "give the inner loop a counter of its own");
    if (assigns(loop.body, name))
      refuse(fmt::format("the body changes the loop counter '{}'", name),
             "step the counter only in the `for`, and skip iterations with `if`");

    For header{loop.counter,
               loop.declares,
               cast(loop.counter.type, translator_.inlined(loop.first, place)),
               {},
               loop.step};
    place.forget(name);
    place.forgetAssignedIn(loop.body);
    header.condition = translator_.inlined(loop.condition, place);
    const int id = loopCount_++;
    if (loop.sharing) model_.sharedLoops[id] = *loop.sharing;

    std::optional<LoopReading> reading = readLoop(model_, place.scope, header, id);
    if (const Scalar* shared = findScalar(model_.region, name); shared && shared->liveOut) {
      if (!reading || place.guard || !place.limits.empty())
        refuse(
            fmt::format(
                "the counter '{}' is read after the nest, and its last value depends on data",
                name),
            "declare the counter in its `for`, and keep what you need of it in another variable");
      exits_.push_back({loop.counter, place.scope, std::move(reading->exitValue)});
    }
    NestPlace inside = place;
    if (reading) {
      inside.scope = std::move(reading->inside);
    } else {
      header.first = fixed(header.first, loop.body, inside);
      if (const std::optional<LoopCount> count = countOf(header, loop.body))
        enterCounted(header, *count, id, inside);
      else
        enterWhile(header, loop.body, id, inside);
    }
    inside.isShared = place.isShared || loop.sharing;
    add(loop.body, inside);
  }

  std::optional<LoopCount> countOf(const For& header, const Block& body) {
    const bool changes = anyOf(header.condition, [&](const Expr& e) {
      return e.op == Op::Variable && assigns(body, e.name);
    });
    std::optional<LoopCount> count = countIterations(header, model_.region.signedWraps);
    if (changes || !count || !translator_.isSteady(count->bound)) return std::nullopt;
    translator_.trust(count->bound);
    return count;
  }

  /// A loop whose number of iterations is known when it starts. Its iterator counts them.
  void enterCounted(const For& header, const LoopCount& count, int id, NestPlace& place) {
    const std::string& name = header.counter.name;
    const Affine steps = Affine::of(name) * header.step;
    if (const std::optional<Affine> room = affineRoom(model_, place.scope, count)) {
      place.scope =
          withLoop(place.scope, name, id, *room - Affine::of(name) * std::abs(header.step));
      const Expr value = make(Op::Add, {header.first, cast(header.counter.type, indexOf(steps))});
      place.formulas[name] = {value, true, place.conditions.size()};
      return;
    }

    Expr trips = translator_.translate(count.trips, place);
    if (place.guard) trips = make(Op::Select, {*place.guard, trips, integer(0)});
    if (place.guard || anyOf(trips, [&](const Expr& e) { return isTemporary(e); })) {
      place.guard.reset();
      trips = save(std::move(trips), "trips", place);
    }
    NestPlace::DataCounter counter{wide(header.first, place), steps};
    translator_.narrow(place, count.enters, true);
    Expr least = cast(Type::I64, header.first), most = count.last;
    if (header.step < 0) std::swap(least, most);
    counter.hull = translator_.scan(least, most, place, Translator::ScanUse::Reading);
    place.limits.push_back({name, true, std::move(trips), place.scope.domain});
    place.scope = withLoop(place.scope, name, id, kEndless - Affine::of(name));
    counter.depth = place.scope.iterators.size();
    counter.constraints = place.scope.domain.size();
    counter.conditions = place.conditions.size();
    place.dataCounters[name] = std::move(counter);
  }

  /// Any other loop goes on for ever, or to an affine bound, and a flag guards its statements.
  void enterWhile(const For& header, const Block& body, int id, NestPlace& place) {
    const std::string& name = header.counter.name;
    std::vector<Expr> tests = conjunctsOf(header.condition);
    std::optional<LoopReading> reading;
    for (size_t t = 0; t < tests.size() && !reading; ++t) {
      reading = readLoop(model_, place.scope,
                         {header.counter, true, header.first, tests[t], header.step}, id);
      if (reading) tests.erase(tests.begin() + t);
    }
    const Expr always = integer(1, Type::I32);
    const Expr test = tests.empty() ? always : chain(Op::And, tests);
    const Expr starts = truthOf(std::exchange(place.guard, std::nullopt).value_or(always));
    const bool isOwnFlag =
        !mentions(test, name) && changesOnlyAtEnd(test, body) && isRepeatable(test, model_.fp);
    Expr going =
        isOwnFlag ? truthOf(translator_.translate(test, place)) : save(starts, "going", place);
    if (isOwnFlag && starts != always) going = make(Op::And, {starts, going});
    place.limits.push_back({name, false, going, place.scope.domain});

    if (reading) {
      place.scope = std::move(reading->inside);
    } else {
      place.dataCounters[name] = {wide(header.first, place), Affine::of(name) * header.step};
      place.scope = withLoop(place.scope, name, id, kEndless - Affine::of(name));
    }
    place.conditions.emplace_back();
    place.guard = going;
    if (!isOwnFlag) addStatement(going, truthOf(translator_.translate(test, place)), place);
    translator_.narrow(place, test, true);
  }

  /// An arm narrows the domain where it can, and guards its statements otherwise.
  void add(const If& branch, NestPlace& place) {
    if (isCheck(branch))
      return requireAt(place, make(Op::Not, {branch.condition}), translator_, model_);
    const Expr condition = translator_.inlined(branch.condition, place);
    const bool staysTrue = outlastsArms(condition, branch) && isRepeatable(condition, model_.fp);
    const bool isLone = branch.otherwise.empty() && branch.then.size() == 1 &&
                        std::holds_alternative<Assign>(branch.then[0].node);
    const auto tested = [&](const Expr& part, const NestPlace& where) {
      // It is saved if the arms may change what it read before they are done with it.
      const Expr test = translator_.translate(part, where);
      return isLone || staysTrue || !hasLoad(test) ? test : save(truthOf(test), "if", where);
    };
    std::optional<Expr> test;
    std::vector<std::pair<const Block*, NestPlace>> arms;
    for (const bool truth : {true, false}) {
      const Block& arm = truth ? branch.then : branch.otherwise;
      if (arm.empty()) continue;
      NestPlace inside = place;
      const std::vector<Expr> rest =
          narrowDomain(inside, truth ? condition : make(Op::Not, {condition}));
      if (const std::optional<Affine> distance = splitBy(rest, arm, inside)) {
        for (const Affine& side : {-*distance, *distance}) {
          arms.emplace_back(&arm, inside);
          arms.back().second.scope.domain.push_back(side - 1);
        }
        continue;
      }
      if (!rest.empty()) {
        const Expr remainder = chain(Op::And, rest);
        if (branch.otherwise.empty()) {
          inside.addGuard(tested(remainder, inside));
        } else {
          if (!test) test = tested(condition, place);
          inside.addGuard(truth ? *test : make(Op::Not, {*test}));
        }
        translator_.narrow(inside, remainder, true);
      }
      arms.emplace_back(&arm, std::move(inside));
    }
    for (auto& [arm, inside] : arms) add(*arm, inside);
    place.forgetAssignedIn(branch.then);
    place.forgetAssignedIn(branch.otherwise);
  }

  /// An arm under `j != i` is taken twice, for `j < i` and for `j > i`, so that neither needs a
  /// mask. Returns `j - i`.
  std::optional<Affine> splitBy(const std::vector<Expr>& tests, const Block& arm,
                                const NestPlace& place) {
    if (tests.size() != 1 || hasSplit_ || place.scope.iterators.empty()) return std::nullopt;
    const bool isNegated = tests[0].op == Op::Not;
    const Expr& test = isNegated ? tests[0][0] : tests[0];
    const auto isPlain = [](const Stmt& stmt) {
      return std::holds_alternative<Assign>(stmt.node) ||
             std::holds_alternative<Declare>(stmt.node);
    };
    if (test.op != (isNegated ? Op::Equal : Op::NotEqual) || arm.size() > kLongestSplitArm ||
        !std::ranges::all_of(arm, isPlain))
      return std::nullopt;
    IntegerReader reader(model_, place.scope);
    const auto equal = reader.condition(make(Op::Equal, test.operands), true);
    const std::string& inner = place.scope.iterators.back();
    if (!equal || equal->size() != 2 || !equal->front().uses(inner)) return std::nullopt;
    reader.assumeNoWrap(place.scope.domain);
    hasSplit_ = true;
    return equal->front().coefficient(inner) > 0 ? equal->front() : equal->back();
  }

  /// Returns the parts of the condition that are not convex.
  std::vector<Expr> narrowDomain(NestPlace& place, const Expr& condition) {
    std::vector<Expr> rest;
    for (const Expr& part : conjunctsOf(condition)) {
      IntegerReader reader(model_, place.scope);
      const std::optional<Constraints> constraints = reader.condition(part, true);
      if (!constraints) {
        rest.push_back(part);
        continue;
      }
      reader.assumeNoWrap(place.scope.domain);
      place.scope.domain = join(place.scope.domain, *constraints);
    }
    return rest;
  }

  static Expr truthOf(const Expr& value) {
    const bool isTruth = isComparison(value.op) || value.op == Op::Not || value.op == Op::And ||
                         value.op == Op::Or || value == integer(1, Type::I32);
    return isTruth ? value : make(Op::Not, {make(Op::Not, {value})});
  }

  bool isTemporary(const Expr& expr) const {
    return expr.op == Op::Load && !findArray(model_.region, expr.name);
  }

  /// Keeps a value of the model's in a new temporary, whose element it returns.
  Expr save(Expr value, std::string_view role, const NestPlace& place) {
    const std::string name = fmt::format("lw_{}{}", role, model_.statements.size());
    Expr element = translator_.declare({name, value.type}, place);
    addStatement(element, std::move(value), place);
    return element;
  }

  /// An expression of the region's that keeps the value which `value` has now, all through `body`.
  Expr fixed(const Expr& value, const Block& body, NestPlace& place) {
    if (IntegerReader(model_, place.scope).affine(value)) return value;
    const Expr holder = variable(fmt::format("lw_first{}", model_.statements.size()), value.type);
    translator_.declare({holder.name, holder.type}, place);
    add(Assign{holder, value}, place);
    place.forgetAssignedIn(body);
    return translator_.inlined(holder, place);
  }

  Expr wide(const Expr& value, const NestPlace& place) {
    IntegerReader reader(model_, place.scope);
    const std::optional<Affine> affine = reader.affine(value);
    if (affine && reader.cannotWrap(place.scope.domain)) return indexOf(*affine);
    return cast(Type::I64, translator_.translate(value, place));
  }

  void addStatement(Expr target, Expr value, const NestPlace& place) {
    if (model_.statements.size() == kMostStatements)
      refuse(fmt::format("it has more than {} statements", kMostStatements),
             "mark the nests one by one, or only the hottest of them");
    const Scope& scope = place.scope;
    model_.statements.push_back({"", translator_.line, scope.iterators, scope.loops, scope.domain,
                                 std::move(target), std::move(value), place.guard, place.limits});
  }

  /// Where it is not known which instance comes last, they all stay.
  void keepLastInstance(Statement& statement) {
    if (!statement.limits.empty() || statement.guard) return;
    for (const auto& [name, last] : lastIteration(model_, statement.domain, statement.iterators))
      statement.domain = join(statement.domain, equal(Affine::of(name), last));
  }

  [[noreturn]] void refuse(const std::string& reason, const std::string& advice) const {
    throw Refusal(translator_.line, reason, advice);
  }

  Model model_;
  Privatised source_;
  Translator translator_;
  std::vector<CounterExit> exits_;
  int loopCount_ = 0;
  bool hasSplit_ = false;  ///< One arm is enough, since each split doubles its code.
};

size_t assignmentsIn(const Block& block) {
  size_t count = 0;
  for (const Stmt& stmt : block) {
    if (const auto* loop = std::get_if<For>(&stmt.node))
      count += assignmentsIn(loop->body);
    else if (const auto* branch = std::get_if<If>(&stmt.node))
      count += assignmentsIn(branch->then) + assignmentsIn(branch->otherwise);
    else
      count += std::holds_alternative<Assign>(stmt.node) ? 1 : 0;
  }
  return count;
}

}  // namespace

Model buildModel(const Region& region, FpMode fp) {
  // Some assignments make no statement, but privatising takes time with the square of them all.
  if (assignmentsIn(region.body) > 4 * kMostStatements)
    throw Refusal(0, fmt::format("it has more than {} statements", kMostStatements),
                  "mark the nests one by one, or only the hottest of them");
  std::set<std::string> unsteady;
  std::optional<Model> model;
  while (!model) model = Builder(region, fp, unsteady).build(unsteady);
  for (const Statement& statement : model->statements) checkAccesses(*model, statement);
  nameStatements(*model);
  return std::move(*model);
}

}  // namespace lw
