#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <sstream>

#include "driver/commands.h"
#include "driver/hint_effects.h"
#include "driver/translation.h"
#include "driver/verdict.h"

namespace lw {
namespace {

using Json = nlohmann::ordered_json;
using Fate = RegionPlan::Fate;

UserTerms termsOf(const MarkedRegion& marked, const RegionPlan& plan) {
  return {marked.bound, *plan.form.schedule.model};
}

/// A script that is empty leaves the source's order.
std::vector<NestVerdict> verdictsOf(const PickedScript& picked, const MarkedRegion& marked,
                                    const RegionPlan& plan, const Toolchain& toolchain) {
  const Schedule& form = plan.form.schedule;
  return verdictsOn(picked.variant.schedule.value_or(sourceOrder(form.model)), form, toolchain,
                    termsOf(marked, plan));
}

int lineOf(const Refusal& refusal, const MarkedRegion& marked) {
  return refusal.line ? refusal.line : marked.line;
}

std::string adviceOf(const Refusal& refusal, const MarkedRegion& marked) {
  if (!refusal.advice.empty()) return refusal.advice;
  return std::string("mark a loop of the nest that does not involve this") +
         (marked.isAdopted() ? "" : ", or remove the marker");
}

bool hasKernel(const RegionPlan& plan) {
  return std::ranges::any_of(plan.scripts,
                             [](const auto& picked) { return !picked.script.empty(); });
}

std::string statusOf(const RegionPlan& plan) {
  switch (plan.fate) {
    case Fate::Taken: return hasKernel(plan) ? "optimised" : "no_script";
    case Fate::Refused: return "refused";
    case Fate::Skipped: return "skipped";
    case Fate::Enclosed: return "enclosed";
    case Fate::Idle: return "not_instantiated";
  }
  return "";
}

Json toJson(const NestVerdict& verdict) {
  Json json = {{"lines", verdict.lines}, {"done", verdict.done}, {"obstacles", Json::array()}};
  for (const auto& [lacking, reason, advice] : verdict.obstacles)
    json["obstacles"].push_back({{"lacking", lacking}, {"reason", reason}, {"advice", advice}});
  return json;
}

Json toJson(const PickedScript& picked, const std::vector<NestVerdict>& verdicts) {
  Json json = {{"origin", picked.origin}, {"steps", Json::array()}, {"nests", Json::array()}};
  for (const NestVerdict& verdict : verdicts) json["nests"].push_back(toJson(verdict));
  for (const Step& step : picked.script) json["steps"].push_back(toString(step));
  if (picked.variant.threads)
    json.update({{"threads", picked.variant.threads}, {"size_class", picked.variant.sizeClass}});
  if (picked.variant.team) json["team"] = picked.variant.team;
  if (picked.variant.schedule) json["loops"] = toString(*picked.variant.schedule);
  return json;
}

Json toJson(const MarkedRegion& marked, const RegionPlan& plan, const Toolchain& toolchain) {
  Json json = {{"file", marked.file},
               {"line", marked.line},
               {"function", marked.function},
               {"status", statusOf(plan)}};
  if (!marked.instance.empty()) json["instance"] = marked.instance;
  if (marked.isAdopted()) json["adopted"] = true;
  if (plan.refusal)
    json.update({{"reason", plan.refusal->what()},
                 {"reason_line", lineOf(*plan.refusal, marked)},
                 {"advice", adviceOf(*plan.refusal, marked)}});
  if (plan.fate != Fate::Taken) return json;
  json.update({{"hash", plan.form.hash},
               {"normal_form", plan.form.text},
               {"scripts", Json::array()},
               {"guards", termsOf(marked, plan).guards()}});
  for (const PickedScript& picked : plan.scripts)
    json["scripts"].push_back(toJson(picked, verdictsOf(picked, marked, plan, toolchain)));
  return json;
}

std::string toJson(const Translation& translation, const Options& options) {
  const Toolchain& toolchain = translation.toolchain;
  Json json = {{"compiler", toolchain.identity}, {"target", toolchain.target.name},
               {"fp", toString(toolchain.fp)},   {"openmp", toolchain.openmp},
               {"regions", Json::array()},       {"warnings", translation.source.warnings}};
  for (size_t i = 0; i < translation.plans.size(); ++i) {
    if (!isReported(translation, i)) continue;
    json["regions"].push_back(
        toJson(translation.source.regions[i], translation.plans[i], toolchain));
    if (const RegionPlan& plan = translation.plans[i]; plan.fate == Fate::Taken)
      for (const auto& [hint, scripts] : hintEffectsOn(plan.form, options, toolchain))
        json["regions"].back()["space"].push_back({{"hint", hint}, {"scripts", scripts}});
    if (isJoined(translation, i)) json["regions"].back()["status"] = "joined";
  }
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::string section(const std::string& title, const std::string& body) {
  std::string text = fmt::format("\n  {}:\n", title);
  std::istringstream lines(body);
  for (std::string line; std::getline(lines, line);) text += fmt::format("    {}\n", line);
  return text;
}

std::string toText(const PickedScript& picked) {
  const Variant& variant = picked.variant;
  std::string title = "Script, from " + picked.origin;
  if (variant.threads)
    title += fmt::format(", for threads={} size={}", variant.threads, variant.sizeClass);
  if (variant.team) title += fmt::format(", on a team of {}", variant.team);
  if (!variant.schedule) return section(title, "none: the loops run as written");
  return section(title, toString(picked.script)) + section("Loops", toString(*variant.schedule));
}

std::string placeOf(const MarkedRegion& marked) {
  return fmt::format("{}:{}{}{}{}", marked.file, marked.line, marked.function.empty() ? "" : " in ",
                     marked.function, marked.instance);
}

std::string toText(const NestVerdict& verdict) {
  std::string text = fmt::format(
      "  {}: {}\n", linesText(verdict.lines),
      verdict.done.empty() ? "as written" : fmt::to_string(fmt::join(verdict.done, ", ")));
  const std::vector<Obstacle>& obstacles = verdict.obstacles;
  for (auto obstacle = obstacles.begin(); obstacle != obstacles.end(); ++obstacle) {
    text += fmt::format("    no {}: {}\n", obstacle->lacking, obstacle->reason);
    const bool isSaidNext =
        obstacle + 1 != obstacles.end() && obstacle[1].advice == obstacle->advice;
    if (!obstacle->advice.empty() && !isSaidNext)
      text += fmt::format("    advice: {}\n", obstacle->advice);
  }
  return text;
}

std::string verdictText(const MarkedRegion& marked, const RegionPlan& plan,
                        const Toolchain& toolchain) {
  std::string text = fmt::format("\n{}: ", placeOf(marked));
  if (plan.fate == Fate::Enclosed) return text + "part of the region around it\n";
  if (plan.fate == Fate::Idle) return text + "its template is not instantiated in this file\n";
  if (plan.fate == Fate::Skipped) return text + "left as written by --only or --skip\n";
  if (plan.fate == Fate::Refused)
    return text + fmt::format("left as written\n  {}:{}: {}\n  advice: {}\n", marked.file,
                              lineOf(*plan.refusal, marked), plan.refusal->what(),
                              adviceOf(*plan.refusal, marked));

  text += hasKernel(plan) ? "optimised\n" : "runs as written, and can be profiled and tuned\n";
  for (const PickedScript& picked : plan.scripts) {
    if (picked.variant.threads)
      text += fmt::format("  as tuned for threads={} size={}\n", picked.variant.threads,
                          picked.variant.sizeClass);
    for (const NestVerdict& verdict : verdictsOf(picked, marked, plan, toolchain))
      text += toText(verdict);
  }
  return text;
}

std::string toText(const std::vector<HintEffect>& effects) {
  const auto roughly = [](double count) {
    return count < 1e6 ? fmt::format("{:.0f}", count) : fmt::format("{:.1e}", count);
  };
  std::string text;
  for (const auto& [hint, scripts] : effects)
    text += hint.empty() ? fmt::format("about {} with no hints\n", roughly(scripts))
                         : fmt::format("about {} ({:.2g} of those) after {}\n", roughly(scripts),
                                       scripts / effects[0].scripts, hint);
  return text.empty() ? "" : section("Scripts to search among", text);
}

std::string detailsText(const MarkedRegion& marked, const RegionPlan& plan) {
  std::string text = fmt::format("\nDetails of {}\n", placeOf(marked));
  const Words guards = termsOf(marked, plan).guards();
  if (hasKernel(plan) && !guards.empty())
    text += section("A call runs as written unless", fmt::to_string(fmt::join(guards, "\n")));
  text += section("Normal form " + plan.form.hash, plan.form.text);
  for (const PickedScript& picked : plan.scripts) text += toText(picked);
  return text;
}

std::string toText(const Translation& translation, const Options& options) {
  const Toolchain& toolchain = translation.toolchain;
  std::string text = fmt::format("{}: target={} compiler={} fp={}, {}\n", translation.source.path,
                                 toolchain.target.name, toolchain.identity, toString(toolchain.fp),
                                 toolchain.openmp ? "with OpenMP" : "one thread (no -fopenmp)");
  if (!options.narrowerTargets.empty())
    text += fmt::format("Scripts for {} are built in too; --target with one name shows its own.\n",
                        fmt::join(options.narrowerTargets, " and "));
  if (translation.plans.empty())
    text += "No loop is marked. Put `#pragma omp autotune for` above one, or use --adopt.\n";
  std::string details;
  for (size_t i = 0; i < translation.plans.size(); ++i) {
    const MarkedRegion& marked = translation.source.regions[i];
    const RegionPlan& plan = translation.plans[i];
    if (!isReported(translation, i)) continue;
    text += isJoined(translation, i)
                ? fmt::format("\n{}: one region with the nest before it\n", placeOf(marked))
                : verdictText(marked, plan, toolchain);
    if (plan.fate == Fate::Taken)
      details += detailsText(marked, plan) + toText(hintEffectsOn(plan.form, options, toolchain));
  }
  return text + details;
}

}  // namespace

int runExplain(const Options& options, const std::string& file, const Words& flags, bool asJson) {
  const CompilerCall call = callForFile(file, flags);
  const Translation translation = translate(options, call, call.sources[0]);
  if (translation.source.parseError) throw InputError(*translation.source.parseError);
  printDiagnostics(translation, true);
  fmt::print("{}", asJson ? toJson(translation, options) : toText(translation, options));
  return 0;
}

}  // namespace lw
