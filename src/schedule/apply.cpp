#include "schedule/apply.h"

#include <fmt/core.h>

#include <algorithm>

#include "schedule/legality.h"
#include "schedule/primitives.h"
#include "schedule/settle.h"

namespace lw {
namespace {

[[noreturn]] void blame(const Script& script, size_t step, const std::string& fault) {
  throw ScriptError(fmt::format("step {}, '{}': {}", step + 1, toString(script[step]), fault));
}

}  // namespace

Schedule applySteps(Schedule schedule, const Script& script) {
  for (size_t step = 0; step < script.size(); ++step) {
    try {
      if (!script[step].primitive.empty()) applyStep(schedule, script[step]);
    } catch (const ScriptError& error) {
      blame(script, step, error.what());
    } catch (const Refusal& overflow) {
      blame(script, step, overflow.what());
    }
  }
  return schedule;
}

Schedule applyScript(const Schedule& start, const Script& script) {
  if (script.empty()) return start;
  Schedule result = applySteps(start, script);
  const std::vector<std::string> faults = faultsOf(result);
  if (faults.empty()) return settled(std::move(result));
  // The step at fault is the one after which the fault never goes away.
  Script before(script.begin(), script.end() - 1);
  while (!before.empty() && std::ranges::count(faultsOf(applySteps(start, before)), faults[0]) > 0)
    before.pop_back();
  blame(script, before.size(), faults[0]);
}

Schedule withoutDependences(Schedule schedule) {
  Model model = *schedule.model;
  // Those of reductions order nothing, and tell which sums need a copy for each thread.
  std::erase_if(model.dependences, [](const Dependence& other) { return !other.reorderable; });
  schedule.model = std::make_shared<const Model>(std::move(model));
  schedule.original.reset();
  return schedule;
}

}  // namespace lw
