#include <algorithm>
#include <utility>

#include "triton/survey/surveyor.h"

namespace lw::triton {
namespace {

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

struct Order {
  bool ascends;
  int64_t slack;  ///< 1 if equal operands pass.
};

/// Nothing for a test of equality. MLIR numbers those of integers <, <=, >, >= from 2 and from 6,
/// and those of floats >, >=, <, <= from 2 and from 9.
std::optional<Order> orderOf(const Operation& comparison) {
  const bool ofFloats = comparison.name == "arith.cmpf";
  const int64_t predicate = comparison.number("predicate");
  const int64_t place = (ofFloats ? predicate % 7 : predicate) - 2;
  if (place < 0 || (ofFloats && place > 3)) return std::nullopt;
  return Order{(place % 4 < 2) != ofFloats, place % 2};
}

}  // namespace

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

Affine Surveyor::anyOf(ValueId id) {
  return unknowns_.fresh(module_.values[id].shape.empty() ? Kind::Number : Kind::Tangle);
}

Affine Surveyor::combined(const std::string& name, const Affine& a, const Affine& b) {
  const std::optional<Affine> sum = unknowns_.combine(name, a, b);
  return sum ? *sum : unknowns_.fresh(Kind::Tangle);
}

Fact Surveyor::resultOf(const Operation& operation, const std::string& name, const Facts& x) {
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
  static const std::set<std::string> kKeepAll = {"splat", "broadcast", "extsi", "extui", "trunci"};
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
  result.sum = sum ? *sum : isUniform ? unknowns_.fresh(Kind::Number) : anyOf(operation.results[0]);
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

Fact Surveyor::withAxesMoved(const Operation& operation, Fact fact) {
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
      lane =
          Unknowns::lane(std::ranges::find(order, static_cast<int64_t>(before[i])) - order.begin());
    else
      lane = keepsAxes ? Unknowns::lane(after[i]) : unknowns_.fresh(Kind::Tangle);
  }
  if (!Unknowns::isUniform(fact.sum)) fact.sum = fact.sum.substitute(lanes);
  for (std::vector<MaskLimit>* limits : {&fact.ifTrue, &fact.ifFalse})
    for (MaskLimit& limit : *limits) limit.excess = limit.excess.substitute(lanes);
  return fact;
}

void Surveyor::noteRounding(const std::string& name, const Fact& a, const Fact& b, Fact& result) {
  result.roundsUp = (name == "addi" || name == "subi") && b.isLiteral && b.first % 2 != 0;
  if (name == "addi" && result.roundsUp) result.dropsRest = false;
  if (name.starts_with("div") && b.isLiteral)
    result.dropsRest =
        !a.roundsUp && !(dividesTerms(b.first, a.sum) && a.sum.constant % b.first == 0);
}

void Surveyor::noteBounds(const Operation& operation, const std::string& name, const Fact& a,
                          const Fact& b, Fact& result) {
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

void Surveyor::compare(const Operation& operation, const Fact& a, const Fact& b, Fact& mask) {
  const std::optional<Order> order = orderOf(operation);
  if (!order || a.ranges.empty() == b.ranges.empty()) return;
  const Fact &less = order->ascends ? a : b, &more = order->ascends ? b : a;
  if (operation.name == "arith.cmpi") {
    mask.ifTrue = limitsOf(operation, less, more, order->slack);
    mask.ifFalse = limitsOf(operation, more, less, 1 - order->slack);
    sightLimits(mask);
  }
  if (!mask.ifTrue.empty() || !mask.ifFalse.empty()) return;
  mask.bounded = less.ranges;
  if (!mask.isData) mask.obscure = mask.ranges;
}

/// Of `less < more + slack`.
std::vector<MaskLimit> Surveyor::limitsOf(const Operation& operation, const Fact& less,
                                          const Fact& more, int64_t slack) {
  Fact all = less;
  all.absorb(more);
  std::vector<MaskLimit> limits;
  for (const Affine& cap : more.caps()) {
    const Affine excess = combined("subi", less.sum, combined("addi", cap, slack));
    const int64_t slope = Unknowns::slopeOf(excess).value_or(0);
    if (slope <= 0) continue;
    Sighting bound{.kind = "bound",
                   .place = module_.placeOf(operation),
                   .ranges = all.ranges,
                   .follows = all.follows,
                   .isComparison = true};
    const int64_t end = cap.isConstant() ? cap.constant : more.first;
    const int64_t last = *folded("subi", end, *folded("addi", less.first, 1 - slack));
    if (all.isKnown) bound.extent = folded("addi", floorDivide(last, slope), 1);
    limits.push_back({excess, std::move(bound)});
  }
  return limits;
}

void Surveyor::sightLimits(Fact& mask) {
  for (const MaskLimit& limit : mask.ifTrue) {
    survey_.sightings.push_back(limit.bound);
    survey_.sizes.insert(mask.arguments.begin(), mask.arguments.end());
    mask.bounded.insert(limit.bound.ranges.begin(), limit.bound.ranges.end());
  }
}

}  // namespace lw::triton
