#include "analysis/translator.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/evident_range.h"
#include "analysis/scans.h"
#include "ir/math.h"
#include "support/error.h"

namespace lw {
namespace {

constexpr size_t kLargestFormula = 200;

size_t sizeOf(const Expr& expr) {
  size_t size = 0;
  forEach(expr, [&](const Expr&) { ++size; });
  return size;
}

bool dependsOnData(const Expr& expr, const NestPlace& place) {
  return std::ranges::any_of(place.dataCounters,
                             [&](const auto& entry) { return mentions(expr, entry.first); });
}

/// The data counter that `expr` is, unless it might wrap around.
const NestPlace::DataCounter* unwrappedCounter(const Expr& expr, const NestPlace& place,
                                               bool signedWraps) {
  const auto found = place.dataCounters.find(expr.name);
  if (expr.op != Op::Variable || found == place.dataCounters.end()) return nullptr;
  const bool mayWrap = bytesOf(expr.type) < 8 && (expr.type != Type::I32 || signedWraps);
  return found->second.hull || !mayWrap ? &found->second : nullptr;
}

bool movesAlong(const Expr& expr, const std::string& iterator) {
  return mentions(expr, iterator) || usesIndex(expr, iterator);
}

bool isCostlyToScan(const Expr& expr, const NestPlace& place) {
  return dependsOnData(expr, place) ||
         std::ranges::all_of(place.scope.iterators,
                             [&](const std::string& name) { return movesAlong(expr, name); });
}

/// How many of the place's conditions must hold for `expr` to be safe to evaluate.
size_t conditionsNeededBy(const Expr& expr, const NestPlace& place) {
  size_t needed = hasLoad(expr) || mayTrap(expr) ? place.conditions.size() : 0;
  for (const auto& [name, formula] : place.formulas)
    if (mentions(expr, name))
      needed =
          std::max(needed, std::min(formula.conditions, conditionsNeededBy(formula.value, place)));
  return needed;
}

}  // namespace

Translator::Translator(Model& model, const Block& body, std::set<std::string> unsteady)
    : model_(model), written_(std::move(unsteady)) {
  forEach(body, [&](const Stmt& stmt) {
    if (const auto* loop = std::get_if<For>(&stmt.node)) counters_.insert(loop->counter.name);
    if (const auto* assign = std::get_if<Assign>(&stmt.node)) written_.insert(assign->target.name);
  });
}

Expr Translator::declare(const Declare& declare, const NestPlace& place) {
  std::vector<Expr> subscripts;
  subscripts.reserve(place.scope.iterators.size());
  for (const std::string& iterator : place.scope.iterators)
    subscripts.push_back(indexOf(Affine::of(iterator)));
  // A block that is taken a second time has temporaries of its own.
  const std::string name = (temporaries_.contains(declare.name) ? "lw_second_" : "") + declare.name;
  model_.buffers[name] = {
      .kind = Buffer::Kind::Temporary, .element = declare.type, .extents = declare.extents};
  return temporaries_[declare.name] = load(name, declare.type, std::move(subscripts));
}

void Translator::finish() {
  arrays_.resolve(model_);
  for (Scan& scan : model_.scans) dropIdleLoops(scan);
}

Expr Translator::translate(const Expr& expr, const NestPlace& place) {
  return rewrite(expr, [&](const Expr& e) -> std::optional<Expr> {
    if (e.op == Op::Variable) return translateVariable(e, place);
    if (e.op == Op::Load)
      return temporaries_.contains(e.name) ? translateLocalLoad(e, place) : translateLoad(e, place);
    if ((e.op == Op::Select || e.op == Op::And || e.op == Op::Or) && hasLoad(e))
      return translateChoice(e, place);
    if (e.op == Op::Call && model_.fp == FpMode::Strict && model_.region.mathErrno &&
        findMathFunction(e.name)->setsErrno)
      throw Refusal(line,
                    fmt::format("'{}' may set errno, which --fp=strict keeps; "
                                "-fno-math-errno lifts this",
                                e.name),
                    "build with -fno-math-errno, unless the program reads errno after the loop");
    return std::nullopt;
  });
}

Expr Translator::translateChoice(const Expr& expr, const NestPlace& place) {
  Expr result = expr;
  result.operands[0] = translate(expr[0], place);
  for (size_t arm = 1; arm < expr.operands.size(); ++arm) {
    NestPlace inside = place;
    if (hasLoad(expr[arm])) narrow(inside, expr[0], arm == 1 && expr.op != Op::Or);
    result.operands[arm] = translate(expr[arm], inside);
  }
  return result;
}

Expr Translator::translateVariable(const Expr& expr, const NestPlace& place) {
  const auto& counters = place.scope.counters;
  if (counters.contains(expr.name)) return cast(expr.type, indexOf(counters.at(expr.name)));
  if (const auto data = place.dataCounters.find(expr.name); data != place.dataCounters.end())
    return cast(expr.type, make(Op::Add, {indexOf(data->second.steps), data->second.first}));
  if (temporaries_.contains(expr.name)) return temporaries_.at(expr.name);
  if (counters_.contains(expr.name) && place.formulas.contains(expr.name))
    return translate(place.formulas.at(expr.name).value, place);
  const Scalar* scalar = findScalar(model_.region, expr.name);
  if (!scalar || counters_.contains(expr.name))
    throw Refusal(line, fmt::format("the counter '{}' is used outside its loop", expr.name),
                  "declare the counter in its `for`, and use another variable outside");
  if (!scalar->written) return expr;
  model_.buffers[expr.name] = {Buffer::Kind::Scalar, expr.type};
  return load(expr.name, expr.type, {});
}

Expr Translator::translateLoad(const Expr& expr, const NestPlace& place) {
  return arrays_.add(expr, read(expr, place), line);
}

/// Its own subscripts come first, so that neighbouring iterations are neighbours in memory.
Expr Translator::translateLocalLoad(const Expr& expr, const NestPlace& place) {
  Expr element = temporaries_.at(expr.name);
  const std::vector<int64_t>& extents = model_.buffers.at(element.name).extents;
  for (size_t d = extents.size(); d-- > 0;) {
    IntegerReader reader(model_, place.scope);
    const Expr subscript = inlined(expr[d], place);
    const std::optional<Affine> value = reader.affine(subscript);
    element.operands.insert(
        element.operands.begin(),
        value && reader.cannotWrap(place.scope.domain)
            ? indexOf(*value)
            : indirect(0, cast(Type::I64, translate(subscript, place)), Span{0, extents[d] - 1}));
  }
  return element;
}

ArrayUses::Subscripts Translator::read(const Expr& load, const NestPlace& place) {
  ArrayUses::Subscripts result{.iterators = place.scope.iterators};
  const Expr access = inlined(load, place);
  Unknowns unknowns;
  if (!findArray(model_.region, load.name)->rowPointers)
    result.facts = factsAbout(access, place, unknowns);
  IntegerReader reader(model_, place.scope, &unknowns);
  for (const Expr& subscript : access.operands)
    result.values.push_back(reader.subscript(subscript).value());
  reader.assumeNoWrap(place.scope.domain);

  for (const auto& [name, source] : unknowns) {
    const auto isNamed = [&, &name = name](const Polynomial& p) { return p.degreeIn({name}) > 0; };
    if (std::ranges::none_of(result.values, isNamed)) continue;
    const NestPlace::DataCounter* counter =
        unwrappedCounter(source, place, model_.region.signedWraps);
    result.unknowns[name] = counter
                                ? ArrayUses::Value{counter->steps, counter->first}
                                : ArrayUses::Value{0, cast(Type::I64, translate(source, place))};
    if (const auto span = counter ? counter->hull : rangeOf(source, load, place))
      result.facts =
          join(result.facts, {Affine::of(name) - span->least, span->most - Affine::of(name)});
  }
  return result;
}

/// Reading a condition makes parameters of its integers, so only those are read that share
/// something with a subscript which is not plainly affine.
Constraints Translator::factsAbout(const Expr& access, const NestPlace& place, Unknowns& unknowns) {
  const auto isShared = [&](const Expr& part) {
    const bool isLocal = part.op == Op::Variable && !place.scope.counters.contains(part.name) &&
                         (written_.contains(part.name) || counters_.contains(part.name));
    const bool isCompound = part.op == Op::Load || part.op >= Op::Multiply;
    return (isLocal || isCompound) && part != access && contains(access, part);
  };
  Constraints facts;
  for (const Expr& truth : place.truths) {
    if (!anyOf(truth, isShared)) continue;
    trust(truth);
    facts = join(facts, IntegerReader(model_, place.scope, &unknowns).facts(truth));
  }
  return facts;
}

std::optional<Span> Translator::rangeOf(const Expr& unknown, const Expr& load,
                                        const NestPlace& place) {
  const Expr recipe = place.withAllFormulas(unknown);
  if (findArray(model_.region, load.name)->rowPointers)
    return scan(unknown, unknown, place, ScanUse::Reading);
  if (std::optional<Span> span = evidentRange(model_, place.scope, recipe)) return span;
  const bool isCostly = isCostlyToScan(recipe, place);
  if (isCostly && bytesOf(recipe.type) == 1)
    return isUnsigned(recipe.type) ? Span{0, 255} : Span{-128, 127};
  // What OpenMP asserts is enough for most purposes, and is free.
  const bool forCaptures =
      isCostly && place.isShared && isFloat(load.type) && !written_.contains(load.name);
  const ScanUse use = forCaptures ? ScanUse::Captures : ScanUse::Bounds;
  return dependsOnData(recipe, place) ? scanAlongCounter(recipe, place, use)
                                      : scan(unknown, unknown, place, use);
}

std::optional<Span> Translator::scan(const Expr& low, const Expr& high, const NestPlace& place,
                                     ScanUse use) {
  std::optional<Scan> planned = planScan(low, high, place, use);
  return planned ? std::optional(addScan(model_, std::move(*planned))) : std::nullopt;
}

std::optional<Scan> Translator::planScan(const Expr& low, const Expr& high, const NestPlace& place,
                                         ScanUse use) {
  const Expr given = make(Op::And, {low, high}), both = place.withAllFormulas(given);
  if (!isKnownEarly(both, place)) return std::nullopt;
  const auto needsMoreLoops = [&](const Expr& condition) {
    return std::ranges::any_of(place.scope.iterators, [&](const std::string& name) {
      return movesAlong(condition, name) && !movesAlong(both, name);
    });
  };
  // Each condition is translated under those before it. Any that are not needed still tighten the
  // range, and are kept as long as they cost little.
  NestPlace early{.scope = place.scope};
  std::vector<Expr> tests;
  const size_t needed =
      use == ScanUse::Reading ? place.conditions.size() : conditionsNeededBy(given, place);
  for (const std::optional<Expr>& condition : place.conditions) {
    if (!condition && tests.size() < needed) return std::nullopt;
    if (!condition || (tests.size() >= needed && needsMoreLoops(*condition))) break;
    tests.push_back(translate(*condition, early));
    narrow(early, *condition, true);
    trust(*condition);
  }
  trust(both);
  Scan scan{.iterators = place.scope.iterators,
            .domain = place.scope.domain,
            .low = translate(both[0], early),
            .high = translate(both[1], early),
            .forCaptures = use == ScanUse::Captures};
  if (!tests.empty()) scan.guard = chain(Op::And, tests);
  return scan;
}

/// `column[k]`, where k runs over a CSR row, is scanned over all that lies between the rows' ends.
/// That memory exists, since the program reads both ends of it.
std::optional<Span> Translator::scanAlongCounter(const Expr& load, const NestPlace& place,
                                                 ScanUse use) {
  if (load.op == Op::Cast && keepsValue(load)) return scanAlongCounter(load[0], place, use);
  const auto entry = std::ranges::find_if(
      place.dataCounters, [&](const auto& other) { return mentions(load, other.first); });
  const auto& [name, counter] = *entry;
  if (load.op != Op::Load || !counter.hull || place.conditions.size() != counter.conditions ||
      temporaries_.contains(load.name) || findArray(model_.region, load.name)->rowPointers)
    return std::nullopt;

  const Affine at = Affine::of(name);
  NestPlace along{.scope = {{name}, {}, {}, {{name, at}}}};
  const auto isAffine = [&](const Expr& subscript) {
    IntegerReader reader(model_, along.scope);
    return reader.affine(subscript) && reader.cannotWrap({});
  };
  const Names outer(place.scope.iterators.begin(), place.scope.iterators.begin() + counter.depth);
  const Names inner(place.scope.iterators.begin() + counter.depth, place.scope.iterators.end());
  const Constraints added(place.scope.domain.begin() + counter.constraints,
                          place.scope.domain.end());
  const auto isOwn = [&](const Affine& bound) { return Polynomial(bound).degreeIn(outer) == 0; };
  if (std::ranges::any_of(outer, [&](auto& iterator) { return usesIndex(load, iterator); }) ||
      !std::ranges::all_of(load.operands, isAffine) || !std::ranges::all_of(added, isOwn) ||
      !projectsExactly(added, inner))
    return std::nullopt;
  along.scope.domain =
      join(projectOut(added, inner), {at - counter.hull->least, counter.hull->most - at});
  return scan(load, load, along, use);
}

bool Translator::isSteady(const Expr& expr) const {
  return isRepeatable(expr, model_.fp) && !anyOf(expr, [&](const Expr& e) {
           return e.op == Op::Load && (written_.contains(e.name) || temporaries_.contains(e.name));
         });
}

/// Whether it can be worked out before the loops, for any of their iterations.
bool Translator::isKnownEarly(const Expr& expr, const NestPlace& place) const {
  const auto isLate = [&](const Expr& e) {
    if (e.op != Op::Variable || place.scope.counters.contains(e.name)) return false;
    const Scalar* scalar = findScalar(model_.region, e.name);
    return !scalar || scalar->written;
  };
  return !anyOf(expr, isLate) && isSteady(expr);
}

void Translator::narrow(NestPlace& place, const Expr& condition, bool truth) const {
  for (const Expr& part : conjunctsOf(truth ? condition : make(Op::Not, {condition}))) {
    const Expr test = place.withInlinedFormulas(part), recipe = place.withAllFormulas(test);
    if (isSteady(test)) place.truths.push_back(test);
    place.conditions.push_back(isKnownEarly(recipe, place) ? std::optional(recipe) : std::nullopt);
  }
}

void Translator::remember(NestPlace& place, const std::string& name, const Expr& value) const {
  const Expr formula = place.withInlinedFormulas(value);
  const bool isUseful = !mentions(formula, name) &&
                        sizeOf(place.withAllFormulas(formula)) <= kLargestFormula &&
                        isSteady(formula);
  place.forget(name);
  if (!isUseful) return;
  const auto varies = [&](const Expr& e) {
    return e.op == Op::Load || e.op == Op::Index ||
           (e.op == Op::Variable && (written_.contains(e.name) || counters_.contains(e.name)));
  };
  const bool isSlow = anyOf(formula, [](const Expr& e) { return isFloat(e.type); }) ||
                      (mayTrap(formula) && anyOf(formula, varies));
  place.formulas[name] = {formula, !isSlow, place.conditions.size()};
}

Expr Translator::inlined(const Expr& expr, const NestPlace& place) {
  forEach(expr, [&](const Expr& e) {
    if (e.op == Op::Variable) trust(place.withInlinedFormulas(e));
  });
  return place.withInlinedFormulas(expr);
}

void Translator::trust(const Expr& expr) {
  for (const Expr& load : loadsOf(expr)) trusted_.insert(load.name);
}

}  // namespace lw
