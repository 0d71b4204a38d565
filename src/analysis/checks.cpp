#include "analysis/checks.h"

#include <algorithm>
#include <utility>

#include "analysis/parameters.h"
#include "analysis/scans.h"
#include "support/error.h"

namespace lw {
namespace {

[[noreturn]] void refuse(int line, const std::string& cause) {
  throw Refusal(line, "it may stop the program or throw, and " + cause,
                "make the test in a loop of its own, or set a flag and act on it after the nest");
}

/// Succeeds if the condition is over counters and parameters alone, and convex in some way.
bool assumeAt(const Scope& scope, const Expr& condition, Model& model) {
  IntegerReader affine(model, scope), polynomial(model, scope);
  if (const std::optional<Constraints> bounds = affine.condition(condition, true)) {
    affine.assumeNoWrap(scope.domain);
    for (const Affine& bound : *bounds)
      assumeNever(model, join(scope.domain, {-bound - 1}), scope.iterators);
  } else if (const std::optional<Polynomial> margin = polynomial.margin(condition, true)) {
    polynomial.assumeNoWrap(scope.domain);
    assumeNegative(model, *margin, scope.domain, scope.iterators);
  } else {
    return false;
  }
  return true;
}

bool checkAt(NestPlace place, const Expr& condition, Translator& translator, Model& model) {
  translator.narrow(place, condition, false);
  const Expr zero = integer(0, Type::I32);
  std::optional<Scan> scan = translator.planScan(zero, zero, place, Translator::ScanUse::Reading);
  if (!scan) return false;
  // OpenMP lets the iterations of its loops run in any order.
  const bool inOrder = !std::ranges::all_of(
      place.scope.loops, [&](int loop) { return model.sharedLoops.contains(loop); });
  model.checks.push_back({translator.line, place.scope.loops, std::move(*scan), inOrder});
  return true;
}

void checkLoads(const Model& model, const Check& check) {
  for (const Expr& load : loadsOf(*check.scan.guard))
    if (isIndirect(load) || model.buffers.at(load.name).rowPointers)
      refuse(check.line, "the test reads data through a table or an index array");
}

}  // namespace

void requireAt(const NestPlace& place, const Expr& condition, Translator& translator,
               Model& model) {
  for (const Expr& part : conjunctsOf(translator.inlined(condition, place))) {
    // An assumption knows the domain but no other condition, so under one it may ask too much.
    const bool isMet = (place.conditions.empty() && assumeAt(place.scope, part, model)) ||
                       checkAt(place, part, translator, model) ||
                       assumeAt(place.scope, part, model);
    if (!isMet) refuse(translator.line, "whether it does cannot be told before the loops");
  }
}

/// Checks that cannot fault come first. Any of the others may be what keeps another within its
/// array, so they become one.
void orderChecks(Model& model) {
  std::optional<Check> ofData;
  for (Check& check : std::exchange(model.checks, {})) {
    checkLoads(model, check);
    const Expr& test = *check.scan.guard;
    if (!hasLoad(test) && !mayTrap(test)) {
      check.inOrder = false;
      model.checks.push_back(std::move(check));
    } else if (!ofData) {
      ofData = std::move(check);
    } else if (ofData->loops == check.loops && ofData->scan.domain == check.scan.domain) {
      ofData->scan.guard = make(Op::Or, {*ofData->scan.guard, test});
    } else {
      refuse(check.line, "it tests data for that in more than one loop");
    }
  }
  if (ofData) model.checks.push_back(std::move(*ofData));
  for (Check& check : model.checks) dropIdleLoops(check.scan);
}

}  // namespace lw
