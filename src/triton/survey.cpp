#include "triton/survey.h"

#include <algorithm>
#include <cctype>
#include <utility>

#include "triton/unknowns.h"

namespace lw::triton {
namespace {

/// Stands for a number that is loaded, so that what depends on it still answers to a block's size.
constexpr int64_t kSomeSize = 1 << 20;

using Kind = Unknowns::Kind;

/// A sum that rises along one axis, and is negative up to a bound.
struct Limit {
  Affine excess;
  Sighting bound;
};

/// What is known of an integer, a pointer or a mask.
struct Fact {
  int64_t first = kSomeSize;  ///< The value of its first element.
  bool isKnown = true;
  std::set<int64_t> ranges, unbounded;
  std::set<int64_t> bounded;  ///< By a mask.
  std::set<std::string> follows;
  std::set<size_t> arguments;
  std::set<int64_t> obscure;
  bool isData = false;

  Affine sum;
  std::vector<Affine> least;  ///< Of a minimum, its operands.
  std::vector<Limit> ifTrue, ifFalse;
  bool isLiteral = false;
  bool roundsUp = false;  ///< An odd literal was just added, as in `n + BLOCK - 1`.
  bool dropsRest = false;

  std::vector<Affine> caps() const { return least.empty() ? std::vector{sum} : least; }

  void absorb(const Fact& other) {
    isKnown = isKnown && other.isKnown;
    ranges.insert(other.ranges.begin(), other.ranges.end());
    unbounded.insert(other.unbounded.begin(), other.unbounded.end());
    bounded.insert(other.bounded.begin(), other.bounded.end());
    follows.insert(other.follows.begin(), other.follows.end());
    arguments.insert(other.arguments.begin(), other.arguments.end());
    obscure.insert(other.obscure.begin(), other.obscure.end());
    isData = isData || other.isData;
    dropsRest = dropsRest || other.dropsRest;
  }
};

template <class T>
std::vector<T> both(std::vector<T> a, const std::vector<T>& b) {
  // A few are enough, and a chain of operations could double them at each step.
  constexpr size_t kMost = 16;
  a.insert(a.end(), b.begin(), b.end());
  a.resize(std::min(a.size(), kMost));
  return a;
}

/// The axes that have more than one element.
std::vector<size_t> longAxesOf(const Extents& shape) {
  std::vector<size_t> axes;
  for (size_t axis = 0; axis < shape.size(); ++axis)
    if (shape[axis] > 1) axes.push_back(axis);
  return axes;
}

std::optional<int64_t> folded(const std::string& name, int64_t a, int64_t b) {
  const auto x = static_cast<uint64_t>(a), y = static_cast<uint64_t>(b);
  if (name == "addi") return x + y;
  if (name == "subi") return x - y;
  if (name == "muli") return x * y;
  if (name == "shli") return x << (y & 63);
  if (name == "shrsi" || name == "shrui") return a >> (y & 63);
  if (name == "minsi" || name == "minui") return std::min(a, b);
  if (name == "maxsi" || name == "maxui") return std::max(a, b);
  if ((name == "divsi" || name == "divui") && b > 0) return a / b;
  if ((name == "remsi" || name == "remui") && b > 0) return a % b;
  return std::nullopt;
}

int bitsIn(const std::string& element) {
  const size_t digit = element.find_first_of("0123456789");
  return digit == std::string::npos ? 0 : std::max(std::stoi(element.substr(digit)), 8);
}

class Surveyor {
 public:
  Surveyor(const TtirModule& module, const std::array<int64_t, 3>& program,
           const std::array<int64_t, 3>& grid)
      : module_(module), program_(program), grid_(grid), facts_(module.values.size()) {
    for (const int64_t count : grid) programIds_.push_back(unknowns_.fresh(Kind::Program, count));
  }

  KernelSurvey run(std::span<const int64_t> arguments) && {
    std::vector<Fact> given(arguments.size());
    const Body& body = module_.entry().bodies.at(0);
    const std::vector<ValueId>& ids = body.at(0).arguments;
    for (size_t p = 0; p < std::min(arguments.size(), ids.size()); ++p) {
      given[p] = {.first = arguments[p], .arguments = {p}};
      given[p].sum =
          module_.values[ids[p]].isPointer ? unknowns_.fresh(Kind::Number) : arguments[p];
    }
    walk(body, given);
    survey_.counts = unknowns_.counts();
    return std::move(survey_);
  }

 private:
  std::vector<Fact> factsOf(std::span<const ValueId> ids) const {
    std::vector<Fact> facts(ids.size());
    std::ranges::transform(ids, facts.begin(), [&](ValueId id) { return facts_[id]; });
    return facts;
  }

  void bind(std::span<const ValueId> ids, const std::vector<Fact>& facts) {
    for (size_t i = 0; i < ids.size(); ++i)
      facts_[ids[i]] = i < facts.size()
                           ? facts[i]
                           : Fact{.isKnown = false, .isData = true, .sum = anyOf(ids[i])};
  }

  Affine anyOf(ValueId id) {
    return unknowns_.fresh(module_.values[id].shape.empty() ? Kind::Number : Kind::Tangle);
  }

  /// Returns the operands of the last operation.
  std::vector<Fact> walk(const Body& body, const std::vector<Fact>& arguments) {
    for (const BasicBlock& block : body) {
      bind(block.arguments, &block == body.data() ? arguments : std::vector<Fact>());
      for (const Operation& operation : block.operations) bind(operation.results, visit(operation));
    }
    if (body.empty() || body.back().operations.empty()) return {};
    return factsOf(body.back().operations.back().operands);
  }

  Sighting& sight(const Operation& operation, std::string kind, const Fact& offsets) {
    survey_.sightings.push_back({.kind = std::move(kind),
                                 .place = module_.placeOf(operation),
                                 .ranges = offsets.ranges,
                                 .follows = offsets.follows});
    return survey_.sightings.back();
  }

  void measure(Sighting& sighting, const Fact& from, const Fact& to, int64_t more = 0) {
    if (from.isKnown && to.isKnown) sighting.extent = folded("subi", to.first, from.first - more);
    for (const Fact* end : {&from, &to}) {
      survey_.sizes.insert(end->arguments.begin(), end->arguments.end());
      sighting.follows.insert(end->follows.begin(), end->follows.end());
    }
  }

  std::vector<Fact> visit(const Operation& operation) {
    const std::string name = operation.name.substr(operation.name.find('.') + 1);
    const std::vector<Fact> x = factsOf(operation.operands);
    if (isScouting_ && (name == "for" || name == "while")) return {};
    if (name == "for") return forLoop(operation, x);
    if (name == "while") return whileLoop(operation, x);
    if (name == "if")
      return eitherOf(operation, walk(operation.bodies.at(0), {}),
                      walk(operation.bodies.at(1), {}));
    if (name == "call") return walk(module_.functions.at(operation.text("callee")).bodies.at(0), x);
    if (name == "load" || name == "store" || name.starts_with("atomic")) access(operation, name, x);
    if (name == "reduce" || name == "scan")
      sight(operation, "fold", {}).shape = {
          module_.values[operation.operands.at(0)].shape.at(operation.number("axis"))};
    if (name == "dot") {
      const Extents& shape = module_.values[operation.results.at(0)].shape;
      sight(operation, "dot", {}).shape = {shape.end()[-2], shape.back(),
                                           module_.values[operation.operands[0]].shape.back()};
    }
    if (operation.results.empty()) return {};
    return std::vector(operation.results.size(), resultOf(operation, name, x));
  }

  Fact resultOf(const Operation& operation, const std::string& name, const std::vector<Fact>& x) {
    const Extents& shape = module_.values[operation.results[0]].shape;
    if (name == "get_program_id") {
      const int64_t axis = operation.number("axis");
      return {
          .first = program_.at(axis), .follows = {std::to_string(axis)}, .sum = programIds_[axis]};
    }
    if (name == "get_num_programs") {
      const int64_t count = grid_.at(operation.number("axis"));
      return {.first = count, .sum = count};
    }
    if (name == "make_range") {
      const int64_t start = operation.number("start");
      return {.first = start,
              .ranges = {shape.at(0)},
              .unbounded = {shape[0]},
              .sum = combined("addi", shape[0] > 1 ? Unknowns::lane(0) : 0, start)};
    }
    if (name == "constant") {
      const std::string& text = operation.attribute("value");
      const char* digits = &text[text.starts_with("dense<") ? 6 : 0];
      const int64_t value = *digits == 't' ? 1 : std::strtoll(digits, nullptr, 10);
      return {.first = value, .sum = value, .isLiteral = true};
    }
    static const std::set<std::string> kKeepAll = {"splat", "broadcast", "extsi", "extui",
                                                   "trunci"};
    if (kKeepAll.contains(name)) return x.at(0);
    if (name == "reshape" || name == "expand_dims" || name == "trans")
      return withAxesMoved(operation, x.at(0));

    Fact result;
    for (const Fact& fact : x) result.absorb(fact);
    const auto first = x.size() == 2 ? folded(name, x[0].first, x[1].first) : std::nullopt;
    result.first = first.value_or(kSomeSize);
    result.isKnown = result.isKnown && first;
    if (!result.isKnown && name == "subi" && result.first == 0) result.first = kSomeSize;
    result.isData = result.isData || name == "load" || name.starts_with("atomic");
    const auto sum = x.size() == 2 ? unknowns_.combine(name, x[0].sum, x[1].sum) : std::nullopt;
    const bool isUniform = std::ranges::all_of(x, Unknowns::isUniform, &Fact::sum);
    result.sum = sum         ? *sum
                 : isUniform ? unknowns_.fresh(Kind::Number)
                             : anyOf(operation.results[0]);
    if (x.size() == 2) {
      noteRounding(name, x[0], x[1], result);
      noteBounds(operation, name, x[0], x[1], result);
    }
    if (name == "load") result.unbounded.clear();
    if (name == "select")
      for (const int64_t length : x.at(0).bounded) result.unbounded.erase(length);
    if (name == "reduce" || name == "dot")
      std::erase_if(result.ranges,
                    [&](int64_t length) { return std::ranges::count(shape, length) == 0; });
    return result;
  }

  Affine combined(const std::string& name, const Affine& a, const Affine& b) {
    const std::optional<Affine> sum = unknowns_.combine(name, a, b);
    return sum ? *sum : unknowns_.fresh(Kind::Tangle);
  }

  Fact withAxesMoved(const Operation& operation, Fact fact) {
    const Extents& from = module_.values[operation.operands[0]].shape;
    const Extents& to = module_.values[operation.results[0]].shape;
    const std::vector<size_t> before = longAxesOf(from), after = longAxesOf(to);
    const bool keepsAxes =
        std::ranges::equal(before, after, [&](size_t a, size_t b) { return from[a] == to[b]; });
    const auto order = operation.name == "tt.trans" ? operation.numbers("order") : Extents();
    Substitution lanes;
    for (size_t i = 0; i < before.size(); ++i) {
      Affine& lane = lanes[Unknowns::lane(before[i]).terms.begin()->first];
      if (!order.empty())
        lane = Unknowns::lane(std::ranges::find(order, static_cast<int64_t>(before[i])) -
                              order.begin());
      else
        lane = keepsAxes ? Unknowns::lane(after[i]) : unknowns_.fresh(Kind::Tangle);
    }
    if (!Unknowns::isUniform(fact.sum)) fact.sum = fact.sum.substitute(lanes);
    for (std::vector<Limit>* limits : {&fact.ifTrue, &fact.ifFalse})
      for (Limit& limit : *limits) limit.excess = limit.excess.substitute(lanes);
    return fact;
  }

  static void noteRounding(const std::string& name, const Fact& a, const Fact& b, Fact& result) {
    result.roundsUp = (name == "addi" || name == "subi") && b.isLiteral && b.first % 2 != 0;
    if (name == "addi" && result.roundsUp) result.dropsRest = false;
    if (name.starts_with("div") && b.isLiteral)
      result.dropsRest =
          !a.roundsUp && !(dividesTerms(b.first, a.sum) && a.sum.constant % b.first == 0);
  }

  void noteBounds(const Operation& operation, const std::string& name, const Fact& a, const Fact& b,
                  Fact& result) {
    if (name == "cmpi" || name == "cmpf") compare(operation, a, b, result);
    if (name == "remsi" || name == "remui" || name == "minsi") {
      const bool clamps = name == "minsi";
      if (a.ranges.size() == 1 && b.ranges.empty())
        measure(sight(operation, "bound", a), a, b, clamps ? 1 : 0);
      if (clamps && result.ranges.empty()) result.least = both(a.caps(), b.caps());
      result.unbounded.clear();
    }
    if (name == "andi") result.ifTrue = both(a.ifTrue, b.ifTrue);
    if (name == "ori") result.ifFalse = both(a.ifFalse, b.ifFalse);
    if (name == "ori" || name == "xori") result.bounded.clear();
    if (name == "xori" && b.isLiteral && b.first == 1) {
      result.ifTrue = a.ifFalse;
      result.ifFalse = a.ifTrue;
      sightLimits(result);
    }
  }

  void compare(const Operation& operation, const Fact& a, const Fact& b, Fact& mask) {
    const int64_t predicate = operation.number("predicate") - 2;  // <, <=, >, >=, and so again.
    if (predicate < 0 || a.ranges.empty() == b.ranges.empty()) return;
    const Fact &less = predicate % 4 < 2 ? a : b, &more = predicate % 4 < 2 ? b : a;
    if (operation.name == "arith.cmpi") {
      mask.ifTrue = limitsOf(operation, less, more, predicate % 2);
      mask.ifFalse = limitsOf(operation, more, less, 1 - predicate % 2);
      sightLimits(mask);
    }
    if (!mask.ifTrue.empty() || !mask.ifFalse.empty()) return;
    mask.bounded = less.ranges;
    if (!mask.isData) mask.obscure = mask.ranges;
  }

  /// Of `less < more + slack`.
  std::vector<Limit> limitsOf(const Operation& operation, const Fact& less, const Fact& more,
                              int64_t slack) {
    Fact all = less;
    all.absorb(more);
    std::vector<Limit> limits;
    for (const Affine& cap : more.caps()) {
      const Affine excess = combined("subi", less.sum, combined("addi", cap, slack));
      const int64_t slope = Unknowns::slopeOf(excess).value_or(0);
      if (slope <= 0) continue;
      Sighting bound{.kind = "bound",
                     .place = module_.placeOf(operation),
                     .ranges = all.ranges,
                     .follows = all.follows};
      const int64_t end = cap.isConstant() ? cap.constant : more.first;
      const int64_t last = *folded("subi", end, *folded("addi", less.first, 1 - slack));
      if (all.isKnown) bound.extent = folded("addi", floorDivide(last, slope), 1);
      limits.push_back({excess, std::move(bound)});
    }
    return limits;
  }

  void sightLimits(Fact& mask) {
    for (const Limit& limit : mask.ifTrue) {
      survey_.sightings.push_back(limit.bound);
      survey_.sizes.insert(mask.arguments.begin(), mask.arguments.end());
      mask.bounded.insert(limit.bound.ranges.begin(), limit.bound.ranges.end());
    }
  }

  void access(const Operation& operation, const std::string& name, const std::vector<Fact>& x) {
    const SsaValue& pointers = module_.values[operation.operands.at(0)];
    const bool loads = name.ends_with("load");
    Sighting& sighting = sight(operation, loads ? "load" : "store", x[0]);
    sighting.shape = pointers.shape;
    sighting.elementBits = bitsIn(pointers.element);
    sighting.unmasked = x[0].unbounded;
    sighting.offsets = x[0].sum;
    const size_t index = loads ? 1 : 2;
    if (index >= x.size() || name == "atomic_cas") return;
    const Fact& mask = x[index];
    for (const int64_t length : mask.bounded) sighting.unmasked.erase(length);
    sighting.obscure = mask.obscure;
    for (const Limit& limit : mask.ifTrue) {
      sighting.limits.push_back(limit.excess);
      for (const int64_t length : limit.bound.ranges) sighting.obscure.erase(length);
    }
  }

  /// Two values of which data picks one.
  std::vector<Fact> eitherOf(const Operation& operation, const std::vector<Fact>& facts,
                             const std::vector<Fact>& others) {
    std::vector<Fact> results(std::min({facts.size(), others.size(), operation.results.size()}));
    for (size_t i = 0; i < results.size(); ++i) {
      results[i] = {.first = facts[i].first, .isKnown = facts[i].first == others[i].first};
      results[i].absorb(facts[i]);
      results[i].absorb(others[i]);
      results[i].sum = facts[i].sum == others[i].sum ? facts[i].sum : anyOf(operation.results[i]);
    }
    return results;
  }

  std::vector<Fact> afterLoop(const Operation& loop, const std::vector<Fact>& facts) {
    const Fact any{.isKnown = false, .isData = true, .sum = unknowns_.fresh(Kind::Number)};
    return eitherOf(loop, facts, std::vector(facts.size(), any));
  }

  /// Runs a part of a loop, and leaves no sighting.
  template <class Walk>
  std::vector<Fact> scout(const Walk& walk) {
    const size_t seen = survey_.sightings.size();
    isScouting_ = true;
    std::vector<Fact> facts = walk();
    isScouting_ = false;
    survey_.sightings.resize(seen);
    return facts;
  }

  /// What each turn adds to the values that a loop carries, where that is a constant.
  template <class Turn>
  std::vector<std::optional<int64_t>> stepsOf(std::vector<Fact> carried, const Turn& turn) {
    for (Fact& fact : carried) fact.sum = combined("addi", fact.sum, unknowns_.fresh(Kind::Number));
    const std::vector<Fact> next = scout([&] { return turn(carried); });
    std::vector<std::optional<int64_t>> steps(carried.size());
    for (size_t i = 0; i < steps.size() && i < next.size(); ++i)
      if (const Affine step = combined("subi", next[i].sum, carried[i].sum); step.isConstant())
        steps[i] = step.constant;
    return steps;
  }

  /// The arguments of a loop's first block.
  std::vector<Fact> atTurn(const Operation& loop, const std::vector<Fact>& starts,
                           const std::vector<std::optional<int64_t>>& steps, const Affine& turn) {
    std::vector<Fact> facts(starts.size());
    for (size_t i = 0; i < facts.size(); ++i) {
      facts[i].first = starts[i].first;
      facts[i].absorb(starts[i]);
      facts[i].follows.insert(module_.placeOf(loop));
      facts[i].sum = steps[i] ? combined("addi", starts[i].sum, combined("muli", turn, *steps[i]))
                              : anyOf(loop.block(0).arguments.at(i));
    }
    return facts;
  }

  std::vector<Fact> forLoop(const Operation& loop, const std::vector<Fact>& x) {
    const int64_t step = std::max<int64_t>(x.at(2).first, 1);
    Sighting& sighting = sight(loop, "loop", {});
    measure(sighting, x[0], x[1]);
    survey_.sizes.insert(x[2].arguments.begin(), x[2].arguments.end());
    sighting.shape = {step, *folded("subi", x[1].first, x[0].first - step + 1) / step};
    std::vector<Affine> distances = x[1].caps();
    for (Affine& distance : distances) distance = combined("subi", distance, x[0].sum);
    sighting.dropsRest = x[1].dropsRest && std::ranges::none_of(distances, &Affine::isConstant);

    std::vector<Fact> starts(x.begin() + 2, x.end());
    starts[0] = x[0];
    auto steps = stepsOf(starts, [&](const std::vector<Fact>& facts) {
      std::vector<Fact> next = walk(loop.bodies.at(0), facts);
      next.insert(next.begin(), {.sum = combined("addi", facts[0].sum, x[2].sum)});
      return next;
    });
    walk(loop.bodies.at(0), atTurn(loop, starts, steps, unknowns_.turn(distances, step)));
    return afterLoop(loop, {x.begin() + 3, x.end()});
  }

  std::vector<Fact> whileLoop(const Operation& loop, const std::vector<Fact>& x) {
    std::vector<Fact> passed;
    const auto turn = [&](const std::vector<Fact>& facts) {
      passed = walk(loop.bodies.at(0), facts);
      if (!passed.empty()) passed.erase(passed.begin());
      return walk(loop.bodies.at(1), passed);
    };
    const auto steps = stepsOf(x, turn);
    const std::vector<Fact> next = turn(atTurn(loop, x, steps, turnOfWhile(loop, x, steps)));
    // Its step is how far the first turn moves its integers.
    int64_t step = 0;
    for (size_t i = 0; i < x.size(); ++i)
      if (x[i].isKnown && next.at(i).isKnown)
        step = std::max(step, std::abs(*folded("subi", next[i].first, x[i].first)));
    sight(loop, "loop", {}).shape = {step, 1};
    return afterLoop(loop, passed);
  }

  /// With the turns taken for lanes, the condition is a mask that shows how many there are.
  Affine turnOfWhile(const Operation& loop, const std::vector<Fact>& x,
                     const std::vector<std::optional<int64_t>>& steps) {
    const Affine lane = Unknowns::lane(0);
    std::vector<Fact> facts = atTurn(loop, x, steps, lane);
    for (size_t i = 0; i < facts.size(); ++i)
      if (steps[i].value_or(0) != 0) facts[i].ranges = {1};
    const Fact condition = scout([&] { return walk(loop.bodies.at(0), facts); }).at(0);
    if (condition.ifTrue.size() != 1) return unknowns_.fresh(Kind::RaggedTurn);
    const Affine& excess = condition.ifTrue[0].excess;
    const int64_t step = Unknowns::slopeOf(excess).value_or(1);
    return unknowns_.turn({combined("subi", lane * step, excess)}, step);
  }

  const TtirModule& module_;
  std::array<int64_t, 3> program_, grid_;
  Unknowns unknowns_;
  std::vector<Affine> programIds_;
  bool isScouting_ = false;  ///< It then passes over inner loops.
  std::vector<Fact> facts_;
  KernelSurvey survey_;
};

}  // namespace

KernelSurvey surveyKernel(const TtirModule& module, std::span<const int64_t> arguments,
                          const std::array<int64_t, 3>& program,
                          const std::array<int64_t, 3>& grid) {
  return Surveyor(module, program, grid).run(arguments);
}

}  // namespace lw::triton
