#include <algorithm>
#include <utility>

#include "triton/survey/surveyor.h"

namespace lw::triton {
namespace {

int bitsIn(const std::string& element) {
  const size_t digit = element.find_first_of("0123456789");
  return digit == std::string::npos ? 0 : std::max(std::stoi(element.substr(digit)), 8);
}

}  // namespace

KernelSurvey Surveyor::run(std::span<const int64_t> arguments) && {
  Facts given(arguments.size());
  const Body& body = module_.entry().bodies.at(0);
  const std::vector<ValueId>& ids = body.at(0).arguments;
  for (size_t p = 0; p < std::min(arguments.size(), ids.size()); ++p) {
    given[p] = {.first = arguments[p], .arguments = {p}};
    given[p].sum = module_.values[ids[p]].isPointer ? unknowns_.fresh(Kind::Number) : arguments[p];
  }
  walk(body, given);
  survey_.counts = unknowns_.counts();
  return std::move(survey_);
}

Facts Surveyor::factsOf(std::span<const ValueId> ids) const {
  Facts facts(ids.size());
  std::ranges::transform(ids, facts.begin(), [&](ValueId id) { return facts_[id]; });
  return facts;
}

void Surveyor::bind(std::span<const ValueId> ids, const Facts& facts) {
  for (size_t i = 0; i < ids.size(); ++i)
    facts_[ids[i]] =
        i < facts.size() ? facts[i] : Fact{.isKnown = false, .isData = true, .sum = anyOf(ids[i])};
}

/// Returns the operands of the last operation.
Facts Surveyor::walk(const Body& body, const Facts& arguments) {
  for (const BasicBlock& block : body) {
    bind(block.arguments, &block == body.data() ? arguments : Facts());
    for (const Operation& operation : block.operations) bind(operation.results, visit(operation));
  }
  if (body.empty() || body.back().operations.empty()) return {};
  return factsOf(body.back().operations.back().operands);
}

Facts Surveyor::visit(const Operation& operation) {
  const std::string name = operation.name.substr(operation.name.find('.') + 1);
  const Facts x = factsOf(operation.operands);
  if (isScouting_ && (name == "for" || name == "while")) return {};
  if (name == "for") return forLoop(operation, x);
  if (name == "while") return whileLoop(operation, x);
  if (name == "if")
    return eitherOf(operation, walk(operation.bodies.at(0), {}), walk(operation.bodies.at(1), {}));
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

Sighting& Surveyor::sight(const Operation& operation, std::string kind, const Fact& offsets) {
  survey_.sightings.push_back({.kind = std::move(kind),
                               .place = module_.placeOf(operation),
                               .ranges = offsets.ranges,
                               .follows = offsets.follows});
  return survey_.sightings.back();
}

void Surveyor::measure(Sighting& sighting, const Fact& from, const Fact& to, int64_t more) {
  if (from.isKnown && to.isKnown) sighting.extent = folded("subi", to.first, from.first - more);
  for (const Fact* end : {&from, &to}) {
    survey_.sizes.insert(end->arguments.begin(), end->arguments.end());
    sighting.follows.insert(end->follows.begin(), end->follows.end());
  }
}

void Surveyor::access(const Operation& operation, const std::string& name, const Facts& x) {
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
  for (const MaskLimit& limit : mask.ifTrue) {
    sighting.limits.push_back(limit.excess);
    for (const int64_t length : limit.bound.ranges) sighting.obscure.erase(length);
  }
}

/// Two values of which data picks one.
Facts Surveyor::eitherOf(const Operation& operation, const Facts& facts, const Facts& others) {
  Facts results(std::min({facts.size(), others.size(), operation.results.size()}));
  for (size_t i = 0; i < results.size(); ++i) {
    results[i] = {.first = facts[i].first, .isKnown = facts[i].first == others[i].first};
    results[i].absorb(facts[i]);
    results[i].absorb(others[i]);
    results[i].sum = facts[i].sum == others[i].sum ? facts[i].sum : anyOf(operation.results[i]);
  }
  return results;
}

KernelSurvey surveyKernel(const TtirModule& module, std::span<const int64_t> arguments,
                          const std::array<int64_t, 3>& program,
                          const std::array<int64_t, 3>& grid) {
  return Surveyor(module, program, grid).run(arguments);
}

}  // namespace lw::triton
