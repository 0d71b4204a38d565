#include <fmt/format.h>

#include <array>
#include <nlohmann/json.hpp>

#include "driver/commands.h"
#include "driver/observed_run.h"
#include "search/progress.h"
#include "support/interrupt.h"
#include "support/text.h"

namespace lw {
namespace {

using Json = nlohmann::ordered_json;

struct OutcomeName {
  const char* key;
  const char* phrase;
};

/// In the order of the runtime's outcomes.
constexpr std::array<OutcomeName, LW_OUTCOMES> kOutcomes = {{
    {"optimised", "optimised"},
    {"switched_off", "as written (LOOPWRIGHT_OFF)"},
    {"no_script", "as written (no script was picked)"},
    {"too_small", "as written (too small to gain)"},
    {"not_modelled", "as written (sizes or strides failed the guard)"},
    {"overlap", "as written (arrays overlap)"},
    {"no_memory", "as written (out of memory)"},
}};

Json toJson(const Tally& tally) {
  Json json = {{"calls", tally.calls()},
               {"optimised_calls", tally.outcomes[LW_OPTIMISED]},
               {"seconds", tally.seconds}};
  for (size_t i = 0; i < kOutcomes.size(); ++i)
    json["outcomes"][kOutcomes[i].key] = tally.outcomes[i];
  return json;
}

std::string toJson(const ObservedRun& run) {
  Json regions = Json::array();
  for (const ObservedRegion& seen : run.regions()) {
    const Region& region = seen.descriptor.region;
    Json json = {{"file", region.file}, {"line", region.line}, {"function", region.function}};
    json.update(toJson(seen.total()));
    for (const ObservedClass& calls : seen.classes) {
      Json size = {
          {"size_class", calls.sizeClass}, {"sizes", calls.sizes}, {"threads", calls.threads}};
      size.update(toJson(calls.tally));
      json["size_classes"].push_back(size);
    }
    regions.push_back(json);
  }
  const Json json = {{"regions", regions}, {"seconds", run.seconds()}};
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::string toText(const ObservedClass& calls) {
  std::string sizes;
  for (const auto& [name, value] : calls.sizes) sizes += fmt::format(" {}={}", name, value);
  std::vector<std::string> outcomes;
  for (size_t i = 0; i < kOutcomes.size(); ++i)
    if (const int64_t count = calls.tally.outcomes[i])
      outcomes.push_back(fmt::format("{} {}", count, kOutcomes[i].phrase));
  return fmt::format("  size class {}{}{}: {}, {}\n", calls.sizeClass, sizes.empty() ? "" : ",",
                     sizes, formatSeconds(calls.tally.seconds), fmt::join(outcomes, ", "));
}

std::string toText(const ObservedRun& run) {
  if (run.regions().empty()) return fmt::format("loopwright: {}\n", run.whyNoRegions());
  std::string text = fmt::format("loopwright: the program {} {}\n",
                                 run.outcome().stopped ? "was stopped after" : "took",
                                 formatSeconds(run.seconds()));
  for (const ObservedRegion& seen : run.regions()) {
    const Region& region = seen.descriptor.region;
    const Tally total = seen.total();
    text += fmt::format("{}:{} in {}: {}, {} ({:.0f}%)\n", region.file, region.line,
                        region.function, counted(total.calls(), "call"),
                        formatSeconds(total.seconds), 100 * total.seconds / run.seconds());
    for (const ObservedClass& calls : seen.classes) text += toText(calls);
  }
  return text;
}

}  // namespace

int runProfile(const Options& options, const std::optional<std::filesystem::path>& jsonPath,
               const Words& command) {
  const DeferredInterrupts interrupts;  // A run that is cut short still has a profile.
  const ObservedRun run(options, {command}, false);
  if (run.outcome().signal)
    fmt::print(stderr, "loopwright: {} {}\n", command[0], describe(run.outcome()));
  if (!options.quiet) fmt::print(stderr, "{}", toText(run));
  if (jsonPath) writeFile(*jsonPath, toJson(run));
  return run.outcome().status;
}

}  // namespace lw
