#include "schedule/apply.h"

#include <fmt/core.h>

#include <algorithm>

#include "schedule/legality.h"
#include "schedule/primitives.h"
#include "schedule/settle.h"

namespace lw {
namespace {

constexpr size_t kMostSteps = 10'000;

[[noreturn]] void blame(const Script& script, size_t step, const std::string& fault) {
  throw ScriptError(fmt::format("step {}, '{}': {}", step + 1, toString(script[step]), fault));
}

/// The step after which a fault of the result never goes away. Far from the end of a long script
/// the search takes strides, as each look costs a whole check.
size_t stepAtFault(const Schedule& start, const Script& script, const std::string& fault) {
  constexpr size_t kSingleSteps = 32;
  const auto isFaulty = [&](size_t steps) {
    const Script first(script.begin(), script.begin() + steps);
    return steps > 0 && std::ranges::count(faultsOf(applySteps(start, first)), fault) > 0;
  };
  size_t sound = script.size() - 1, faulty = script.size();
  while (isFaulty(sound)) {
    faulty = sound;
    sound -= std::min(sound, 1 + (script.size() - sound) / kSingleSteps);
  }
  while (sound + 1 < faulty) {
    const size_t middle = (sound + faulty) / 2;
    (isFaulty(middle) ? faulty : sound) = middle;
  }
  return sound;
}

}  // namespace

Schedule applySteps(Schedule schedule, const Script& script) {
  if (script.size() > kMostSteps)
    throw ScriptError(fmt::format("the script has more than {} steps", kMostSteps));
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
  blame(script, stepAtFault(start, script, faults[0]), faults[0]);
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
