#include "triton/survey.h"

#include <algorithm>
#include <cctype>

namespace lw::triton {
namespace {

/// Stands for a number that is loaded, so that what depends on it still answers to a block's size.
constexpr int64_t kSomeSize = 1 << 20;

/// What is known of an integer, a pointer or a mask.
struct Fact {
  int64_t first = kSomeSize;  ///< The value of its first element.
  bool isKnown = true;
  std::set<int64_t> ranges, unbounded;
  std::set<int64_t> bounded;  ///< By a mask.
  std::set<std::string> follows;
  std::set<size_t> arguments;

  void absorb(const Fact& other) {
    isKnown = isKnown && other.isKnown;
    ranges.insert(other.ranges.begin(), other.ranges.end());
    unbounded.insert(other.unbounded.begin(), other.unbounded.end());
    bounded.insert(other.bounded.begin(), other.bounded.end());
    follows.insert(other.follows.begin(), other.follows.end());
    arguments.insert(other.arguments.begin(), other.arguments.end());
  }
};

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
  Surveyor(const TtirModule& module, const std::array<int64_t, 3>& program)
      : module_(module), program_(program), facts_(module.values.size()) {}

  KernelSurvey run(std::span<const int64_t> arguments) && {
    std::vector<Fact> given(arguments.size());
    for (size_t p = 0; p < arguments.size(); ++p)
      given[p] = {.first = arguments[p], .arguments = {p}};
    walk(module_.entry().bodies.at(0), given);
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
      facts_[ids[i]] = i < facts.size() ? facts[i] : Fact{.isKnown = false};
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
    if (name == "for") return forLoop(operation, x);
    if (name == "while") return whileLoop(operation, x);
    if (name == "if")
      return eitherOf(walk(operation.bodies.at(0), {}), walk(operation.bodies.at(1), {}));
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
    if (name == "get_program_id")
      return {.first = program_.at(operation.number("axis")),
              .follows = {std::to_string(operation.number("axis"))}};
    if (name == "get_num_programs") return {.first = 1};
    if (name == "make_range")
      return {.first = operation.number("start"), .ranges = {shape.at(0)}, .unbounded = {shape[0]}};
    if (name == "constant") {
      const std::string& text = operation.attribute("value");
      return {.first = std::strtoll(&text[text.starts_with("dense<") ? 6 : 0], nullptr, 10)};
    }
    static const std::set<std::string> kKeepFirst = {"splat", "broadcast", "reshape", "expand_dims",
                                                     "trans", "extsi",     "extui",   "trunci"};
    if (kKeepFirst.contains(name)) return x.at(0);

    Fact result;
    for (const Fact& fact : x) result.absorb(fact);
    const auto first = x.size() == 2 ? folded(name, x[0].first, x[1].first) : std::nullopt;
    result.first = first.value_or(kSomeSize);
    result.isKnown = result.isKnown && first;
    if (name == "cmpi") compare(operation, x, result);
    const bool wraps = name == "remsi" || name == "remui";
    if (wraps && x[0].ranges.size() == 1 && x[1].ranges.empty())
      measure(sight(operation, "bound", x[0]), x[0], x[1]);
    if (wraps || name == "load" || name == "minsi") result.unbounded.clear();
    if (name == "ori" || name == "xori") result.bounded.clear();
    if (name == "reduce" || name == "dot")
      std::erase_if(result.ranges,
                    [&](int64_t length) { return std::ranges::count(shape, length) == 0; });
    return result;
  }

  void compare(const Operation& operation, const std::vector<Fact>& x, Fact& mask) {
    const int64_t predicate = operation.number("predicate") - 2;  // <, <=, >, >=, and so again.
    const Fact &less = x.at(predicate % 4 < 2 ? 0 : 1), &more = x.at(predicate % 4 < 2 ? 1 : 0);
    if (predicate < 0 || less.ranges.empty() || !more.ranges.empty()) return;
    mask.bounded = less.ranges;
    if (less.ranges.size() == 1)
      measure(sight(operation, "bound", less), less, more, predicate % 2);
  }

  void access(const Operation& operation, const std::string& name, const std::vector<Fact>& x) {
    const SsaValue& pointers = module_.values[operation.operands.at(0)];
    const bool loads = name.ends_with("load");
    Sighting& sighting = sight(operation, loads ? "load" : "store", x[0]);
    sighting.shape = pointers.shape;
    sighting.elementBits = bitsIn(pointers.element);
    sighting.unmasked = x[0].unbounded;
    if (const size_t mask = loads ? 1 : 2; mask < x.size() && name != "atomic_cas")
      for (const int64_t length : x[mask].bounded) sighting.unmasked.erase(length);
  }

  std::vector<Fact> inLoop(const Operation& loop, std::vector<Fact> facts) const {
    for (Fact& fact : facts) fact.follows.insert(module_.placeOf(loop));
    return facts;
  }

  /// Two values of which data picks one.
  static std::vector<Fact> eitherOf(std::vector<Fact> facts, const std::vector<Fact>& others) {
    for (size_t i = 0; i < facts.size() && i < others.size(); ++i) {
      facts[i].absorb(others[i]);
      facts[i].isKnown = facts[i].isKnown && facts[i].first == others[i].first;
    }
    return facts;
  }

  std::vector<Fact> forLoop(const Operation& loop, const std::vector<Fact>& x) {
    const int64_t step = std::max<int64_t>(x.at(2).first, 1);
    Sighting& sighting = sight(loop, "loop", {});
    measure(sighting, x[0], x[1]);
    sighting.shape = {step, *folded("subi", x[1].first, x[0].first - step + 1) / step};
    std::vector<Fact> arguments(x.begin() + 2, x.end());
    arguments[0] = x[0];
    const std::vector<Fact> carried(x.begin() + 3, x.end());
    walk(loop.bodies.at(0), inLoop(loop, arguments));
    return eitherOf(carried, std::vector<Fact>(carried.size(), {.isKnown = false}));
  }

  /// Its step is how far the first turn moves its integers.
  std::vector<Fact> whileLoop(const Operation& loop, const std::vector<Fact>& x) {
    std::vector<Fact> passed = walk(loop.bodies.at(0), inLoop(loop, x));
    passed.erase(passed.begin());
    const std::vector<Fact> next = walk(loop.bodies.at(1), passed);
    int64_t step = 0;
    for (size_t i = 0; i < x.size(); ++i)
      if (x[i].isKnown && next.at(i).isKnown)
        step = std::max(step, std::abs(*folded("subi", next[i].first, x[i].first)));
    sight(loop, "loop", {}).shape = {step, 1};
    return eitherOf(passed, std::vector<Fact>(passed.size(), {.isKnown = false}));
  }

  const TtirModule& module_;
  std::array<int64_t, 3> program_;
  std::vector<Fact> facts_;
  KernelSurvey survey_;
};

}  // namespace

KernelSurvey surveyKernel(const TtirModule& module, std::span<const int64_t> arguments,
                          const std::array<int64_t, 3>& program) {
  return Surveyor(module, program).run(arguments);
}

}  // namespace lw::triton
