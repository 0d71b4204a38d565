#include "search/tuning_space.h"

#include <algorithm>
#include <set>

#include "codegen/kernel.h"
#include "codegen/targets.h"
#include "codegen/thresholds.h"
#include "schedule/apply.h"
#include "search/cost_model.h"

namespace lw {
namespace {

constexpr const char *kTeam = "team", *kWidth = "vector_bytes";
constexpr int kMostOverUsual = 8;

bool isThreaded(const Schedule& schedule) {
  bool found = false;
  forEachLoop(schedule, [&](const Path& path) { found |= path.back()->isThreaded(); });
  return found;
}

Knob knobFor(const char* name, const std::set<int64_t>& options, int64_t seed,
             const Decisions& decisions) {
  const auto decided = decisions.find(name);
  const bool isValid = decided != decisions.end() && options.contains(decided->second);
  return {name, {options.begin(), options.end()}, isValid ? decided->second : seed};
}

/// Half-width vectors waste less on short loops, and slow some processors' clocks less.
Knob widthKnob(int widest, bool isSettled, const Decisions& decisions) {
  return knobFor(kWidth, {isSettled || widest <= 16 ? widest : widest / 2, widest}, widest,
                 decisions);
}

/// What a call takes if its script names no team.
int usualTeam(const Schedule& schedule, int threads, double work) {
  return static_cast<int>(
      std::clamp<double>(work / thresholdsOf(schedule).workPerThread, 1, threads));
}

std::set<int64_t> teamsUpTo(int threads) {
  std::set<int64_t> teams = {std::max(3 * threads / 4, 1)};
  for (int team = threads; team >= 1; team /= 2) teams.insert(team);
  return teams;
}

}  // namespace

Conditions plannedConditions(const Target& target, int threads, const Hints& hints) {
  const Target hinted = hints.hardware ? Target::named(*hints.hardware) : target;
  Target planned = target;
  planned.vectorBytes = std::min(target.vectorBytes, hinted.vectorBytes);
  return {planned, std::min(threads, std::max(hints.maxThreads.value_or(threads), 1)), hints.sizes};
}

Proposal TuningSpace::at(const Decisions& decisions) const {
  const Knob width = widthKnob(space.conditions.target.vectorBytes, isWidthSettled, decisions);
  Space narrowed = space;
  narrowed.conditions.target.vectorBytes = static_cast<int>(width.chosen);
  Point point = narrowed.resolve(decisions);
  Conditions& conditions = narrowed.conditions;
  if (width.options.size() > 1) point.knobs.insert(point.knobs.begin(), width);

  if (conditions.threads > 1 && !point.script.empty() && isThreaded(point.schedule)) {
    const int usual = usualTeam(point.schedule, conditions.threads, work);
    std::set<int64_t> teams = teamsUpTo(std::min(conditions.threads, kMostOverUsual * usual));
    teams.insert(usual);
    const Knob& team = point.knobs.emplace_back(knobFor(kTeam, teams, usual, decisions));
    conditions.threads = static_cast<int>(team.chosen);
    if (team.chosen != usual) point.script = joinTeam({point.script, conditions.threads});
  }
  return {decisions, std::move(point.script), std::move(point.knobs),
          estimateSeconds(point.schedule, conditions), estimateShares(point.schedule, conditions)};
}

double TuningSpace::countScripts() const {
  double count = 1;
  for (const Knob& knob : at({}).knobs) count *= std::ssize(knob.options);
  return count;
}

TeamScript splitTeam(Script script) {
  if (script.empty() || script.back().primitive != kTeam || script.back().arguments.size() != 1)
    return {std::move(script)};
  const int team = std::max(std::atoi(script.back().arguments[0].c_str()), 0);
  script.pop_back();
  return {std::move(script), team};
}

Script joinTeam(TeamScript parts) {
  if (parts.team && !parts.script.empty())
    parts.script.push_back({kTeam, {std::to_string(parts.team)}});
  return std::move(parts.script);
}

KernelSource kernelOf(const NormalForm& form, const Toolchain& toolchain, const Script& script,
                      FpMode fp) {
  const auto [steps, team] = splitTeam(script);
  const Schedule schedule = applyScript(
      fp == toolchain.fp ? form.schedule : normalise(form.schedule.model->region, fp).schedule,
      steps);
  return {printKernelFor(schedule, toolchain, kKernelName), thresholdsOf(schedule).workPerThread,
          team};
}

}  // namespace lw
