#include <algorithm>

#include "triton/survey/surveyor.h"

namespace lw::triton {

Facts Surveyor::afterLoop(const Operation& loop, const Facts& facts) {
  const Fact any{.isKnown = false, .isData = true, .sum = unknowns_.fresh(Kind::Number)};
  return eitherOf(loop, facts, std::vector(facts.size(), any));
}

/// Runs a part of a loop, and leaves no sighting.
Facts Surveyor::scout(const std::function<Facts()>& part) {
  const size_t seen = survey_.sightings.size();
  isScouting_ = true;
  Facts facts = part();
  isScouting_ = false;
  survey_.sightings.resize(seen);
  return facts;
}

Steps Surveyor::stepsOf(Facts carried, const std::function<Facts(const Facts&)>& turn) {
  for (Fact& fact : carried) fact.sum = combined("addi", fact.sum, unknowns_.fresh(Kind::Number));
  const Facts next = scout([&] { return turn(carried); });
  Steps steps(carried.size());
  for (size_t i = 0; i < steps.size() && i < next.size(); ++i)
    if (const Affine step = combined("subi", next[i].sum, carried[i].sum); step.isConstant())
      steps[i] = step.constant;
  return steps;
}

/// The arguments of a loop's first block.
Facts Surveyor::atTurn(const Operation& loop, const Facts& starts, const Steps& steps,
                       const Affine& turn) {
  Facts facts(starts.size());
  for (size_t i = 0; i < facts.size(); ++i) {
    facts[i].first = starts[i].first;
    facts[i].absorb(starts[i]);
    facts[i].follows.insert(module_.placeOf(loop));
    facts[i].sum = steps[i] ? combined("addi", starts[i].sum, combined("muli", turn, *steps[i]))
                            : anyOf(loop.block(0).arguments.at(i));
  }
  return facts;
}

Facts Surveyor::forLoop(const Operation& loop, const Facts& x) {
  const int64_t step = std::max<int64_t>(x.at(2).first, 1);
  Sighting& sighting = sight(loop, "loop", {});
  measure(sighting, x[0], x[1]);
  survey_.sizes.insert(x[2].arguments.begin(), x[2].arguments.end());
  sighting.shape = {step, *folded("subi", x[1].first, x[0].first - step + 1) / step};
  std::vector<Affine> distances = x[1].caps();
  for (Affine& distance : distances) distance = combined("subi", distance, x[0].sum);
  sighting.dropsRest = x[1].dropsRest && std::ranges::none_of(distances, &Affine::isConstant);

  Facts starts(x.begin() + 2, x.end());
  starts[0] = x[0];
  auto steps = stepsOf(starts, [&](const Facts& facts) {
    Facts next = walk(loop.bodies.at(0), facts);
    next.insert(next.begin(), {.sum = combined("addi", facts[0].sum, x[2].sum)});
    return next;
  });
  walk(loop.bodies.at(0), atTurn(loop, starts, steps, unknowns_.turn(distances, step)));
  return afterLoop(loop, {x.begin() + 3, x.end()});
}

Facts Surveyor::whileLoop(const Operation& loop, const Facts& x) {
  Facts passed;
  const auto turn = [&](const Facts& facts) {
    passed = walk(loop.bodies.at(0), facts);
    if (!passed.empty()) passed.erase(passed.begin());
    return walk(loop.bodies.at(1), passed);
  };
  const auto steps = stepsOf(x, turn);
  const Facts next = turn(atTurn(loop, x, steps, turnOfWhile(loop, x, steps)));
  // Its step is how far the first turn moves its integers.
  int64_t step = 0;
  for (size_t i = 0; i < x.size(); ++i)
    if (x[i].isKnown && next.at(i).isKnown)
      step = std::max(step, std::abs(*folded("subi", next[i].first, x[i].first)));
  sight(loop, "loop", {}).shape = {step, 1};
  return afterLoop(loop, passed);
}

/// With the turns taken for lanes, the condition is a mask that shows how many there are.
Affine Surveyor::turnOfWhile(const Operation& loop, const Facts& x, const Steps& steps) {
  const Affine lane = Unknowns::lane(0);
  Facts facts = atTurn(loop, x, steps, lane);
  for (size_t i = 0; i < facts.size(); ++i)
    if (steps[i].value_or(0) != 0) facts[i].ranges = {1};
  const Fact condition = scout([&] { return walk(loop.bodies.at(0), facts); }).at(0);
  if (condition.ifTrue.size() != 1) return unknowns_.fresh(Kind::RaggedTurn);
  const Affine& excess = condition.ifTrue[0].excess;
  const int64_t step = Unknowns::slopeOf(excess).value_or(1);
  return unknowns_.turn({combined("subi", lane * step, excess)}, step);
}

}  // namespace lw::triton
