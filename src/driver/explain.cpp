#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <sstream>

#include "driver/commands.h"
#include "driver/translation.h"

namespace lw {
namespace {

using Json = nlohmann::ordered_json;
using Fate = RegionPlan::Fate;

/// What a call must pass, or else run as written.
Words guardsOf(const BoundRegion& bound, const Model& model) {
  Words guards;
  if (!bound.precondition.empty()) guards.push_back(bound.precondition);
  for (const Expr& assumption : model.assumptions) guards.push_back(toString(assumption));
  const Region& region = model.region;
  for (const Array& array : region.arrays) {
    const size_t dimensions =
        model.buffers.contains(array.name) ? model.buffers.at(array.name).strides.size() : 0;
    if (dimensions > (array.rowPointers ? 2 : 1))
      guards.push_back(fmt::format("the subscripts of {} stay within their rows", array.name));
    if (!isWritten(model, array.name)) continue;
    Words others;
    if (array.rowPointers) others.emplace_back("itself, row by row");
    for (const Array& other : region.arrays)
      if (&other != &array && !(array.restricted && other.restricted)) others.push_back(other.name);
    if (!region.cells.empty()) others.emplace_back("the variables that are read before the loops");
    if (!others.empty())
      guards.push_back(fmt::format("{} does not overlap {}", array.name, fmt::join(others, ", ")));
  }
  return guards;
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
  }
  return "";
}

Json toJson(const PickedScript& picked) {
  Json json = {{"origin", picked.origin}, {"steps", Json::array()}};
  for (const Step& step : picked.script) json["steps"].push_back(toString(step));
  if (picked.variant.threads)
    json.update({{"threads", picked.variant.threads}, {"size_class", picked.variant.sizeClass}});
  if (picked.variant.schedule) json["loops"] = toString(*picked.variant.schedule);
  return json;
}

Json toJson(const MarkedRegion& marked, const RegionPlan& plan) {
  Json json = {{"file", marked.file},
               {"line", marked.line},
               {"function", marked.function},
               {"status", statusOf(plan)}};
  if (plan.refusal)
    json.update({{"reason", plan.refusal->what()},
                 {"reason_line", plan.refusal->line ? plan.refusal->line : marked.line}});
  if (plan.fate != Fate::Taken) return json;
  json.update({{"hash", plan.form.hash},
               {"normal_form", plan.form.text},
               {"scripts", Json::array()},
               {"guards", guardsOf(marked.bound, *plan.form.schedule.model)}});
  for (const PickedScript& picked : plan.scripts) json["scripts"].push_back(toJson(picked));
  return json;
}

std::string toJson(const Translation& translation) {
  const Toolchain& toolchain = translation.toolchain;
  Json json = {{"compiler", toolchain.identity}, {"target", toolchain.target.name},
               {"fp", toString(toolchain.fp)},   {"openmp", toolchain.openmp},
               {"regions", Json::array()},       {"warnings", translation.source.warnings}};
  for (size_t i = 0; i < translation.plans.size(); ++i)
    json["regions"].push_back(toJson(translation.source.regions[i], translation.plans[i]));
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
  if (!variant.schedule) return section(title, "none: the loops run as written");
  return section(title, toString(picked.script)) + section("Loops", toString(*variant.schedule));
}

std::string toText(const MarkedRegion& marked, const RegionPlan& plan) {
  std::string text = fmt::format("\n{}:{}{}{}: ", marked.file, marked.line,
                                 marked.function.empty() ? "" : " in ", marked.function);
  if (plan.fate == Fate::Enclosed) return text + "part of the region around it\n";
  if (plan.fate == Fate::Skipped) return text + "left as written by --only or --skip\n";
  if (plan.fate == Fate::Refused)
    return text + fmt::format("left as written\n  {}:{}: {}\n", marked.file,
                              plan.refusal->line ? plan.refusal->line : marked.line,
                              plan.refusal->what());

  text += hasKernel(plan) ? "optimised\n" : "runs as written, and can be profiled and tuned\n";
  text += section("Normal form " + plan.form.hash, plan.form.text);
  for (const PickedScript& picked : plan.scripts) text += toText(picked);
  const Words guards = guardsOf(marked.bound, *plan.form.schedule.model);
  if (hasKernel(plan) && !guards.empty())
    text += section("A call runs as written unless", fmt::to_string(fmt::join(guards, "\n")));
  return text;
}

std::string toText(const Translation& translation) {
  const Toolchain& toolchain = translation.toolchain;
  std::string text = fmt::format("{}: target={} compiler={} fp={}, {}\n", translation.source.path,
                                 toolchain.target.name, toolchain.identity, toString(toolchain.fp),
                                 toolchain.openmp ? "with OpenMP" : "one thread (no -fopenmp)");
  if (translation.plans.empty())
    text += "No loop is marked. Put `#pragma omp autotune for` above one.\n";
  for (size_t i = 0; i < translation.plans.size(); ++i)
    text += toText(translation.source.regions[i], translation.plans[i]);
  return text;
}

}  // namespace

int runExplain(const Options& options, const std::string& file, const Words& flags, bool asJson) {
  const CompilerCall call = callForFile(file, flags);
  const Translation translation = translate(options, call, call.sources[0]);
  if (translation.source.parseError) throw InputError(*translation.source.parseError);
  printDiagnostics(translation, true);
  fmt::print("{}", asJson ? toJson(translation) : toText(translation));
  return 0;
}

}  // namespace lw
