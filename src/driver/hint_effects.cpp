#include "driver/hint_effects.h"

#include <fmt/format.h>

#include "driver/picks.h"
#include "search/tuning_space.h"
#include "search/workload.h"

namespace lw {
namespace {

std::string clauseOf(const Sizes& sizes) {
  std::vector<std::string> words;
  words.reserve(sizes.size());
  for (const auto& [name, value] : sizes) words.push_back(fmt::format("{}={}", name, value));
  return fmt::format("input_size({})", fmt::join(words, ", "));
}

}  // namespace

std::vector<HintEffect> hintEffectsOn(const NormalForm& form, const Options& options,
                                      const Toolchain& toolchain) {
  const Model& model = *form.schedule.model;
  const Hints& all = model.region.hints;
  Hints taken;
  std::vector<HintEffect> effects;
  const auto count = [&](const std::string& hint) {
    const TuningSpace space{{form, conditionsFor(options, toolchain, taken)},
                            workAt(model, taken.sizes),
                            taken.hardware.has_value()};
    effects.push_back({hint, space.countScripts()});
  };
  try {
    count("");
    taken.hardware = all.hardware;
    if (all.hardware) count(fmt::format("hardware({})", *all.hardware));
    taken.maxThreads = all.maxThreads;
    if (all.maxThreads) count(fmt::format("thread_count_max({})", *all.maxThreads));
    taken.sizes = all.sizes;
    if (!all.sizes.empty()) count(clauseOf(all.sizes));
  } catch (const Refusal&) {
    return {};
  }
  return effects;
}

}  // namespace lw
