#include "schedule/apply.h"

#include <fmt/core.h>

#include <algorithm>

#include "schedule/legality.h"
#include "schedule/primitives.h"

namespace lw {
namespace {

[[noreturn]] void blame(const Script& script, size_t step, const std::string& fault) {
  throw ScriptError(fmt::format("step {}, '{}': {}", step + 1, toString(script[step]), fault));
}

Schedule afterSteps(Schedule schedule, const Script& script, size_t count) {
  for (size_t step = 0; step < count; ++step) {
    try {
      applyStep(schedule, script[step]);
    } catch (const ScriptError& error) {
      blame(script, step, error.what());
    }
  }
  return schedule;
}

}  // namespace

Schedule applyScript(const Schedule& start, const Script& script) {
  Schedule result = afterSteps(start, script, script.size());
  if (script.empty()) return result;
  const std::vector<std::string> faults = faultsOf(result);
  if (faults.empty()) return result;
  // The step at fault is the one after which the fault never goes away.
  size_t step = script.size() - 1;
  while (step > 0 && std::ranges::count(faultsOf(afterSteps(start, script, step)), faults[0]) > 0)
    --step;
  blame(script, step, faults[0]);
}

}  // namespace lw
