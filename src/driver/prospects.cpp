#include "driver/prospects.h"

#include <algorithm>
#include <cmath>

#include "analysis/extents.h"
#include "driver/verdict.h"
#include "frontend/region_list.h"
#include "ir/uses.h"
#include "search/cost_model.h"

namespace lw {
namespace {

using Origin = MarkedRegion::Origin;

double workOf(const Model& model) {
  double work = 0;
  for (const Statement& statement : model.statements) {
    double runs = 1;
    for (const std::string& iterator : statement.iterators)
      runs *= static_cast<double>(estimateExtent(statement, iterator, {}).values);
    work += runs;
  }
  return work;
}

/// The loops around a region, as far as they are in its function.
std::vector<size_t> ancestorsOf(const MarkedSource& source, size_t region) {
  std::vector<size_t> ancestors;
  for (auto next = source.regions[region].parent; next; next = source.regions[*next].parent)
    ancestors.push_back(*next);
  return ancestors;
}

/// Leaves `plan` empty if the planner sees nothing to gain. Throws Refusal.
void assess(const Options& options, const Toolchain& toolchain, const MarkedRegion& marked,
            Prospect& prospect) {
  if (marked.refusal) throw Refusal(*marked.refusal);
  const Region& region = marked.bound.region;
  if (isTiny(region)) return;
  const Space space{normalise(region, toolchain.fp),
                    conditionsFor(options, toolchain, region.hints)};
  const Point point = space.resolve(modelChoice(space));
  if (point.script.empty()) return;
  const Schedule& form = space.form.schedule;
  const int threadsNow = forks(region.body) ? space.conditions.threads : 1;
  prospect.work = workOf(*form.model);
  // The model is too rough to overrule the sketches, which saw some gain.
  constexpr double kLeastGain = 0.1;
  const double now = estimateSeconds(sourceOrder(form.model), space.conditions) / threadsNow;
  prospect.saving =
      std::max(now - estimateSeconds(point.schedule, space.conditions), kLeastGain * now);
  for (const NestVerdict& verdict :
       verdictsOn(point.schedule, form, toolchain, {marked.bound, *form.model}))
    for (const std::string& done : verdict.done)
      if (std::ranges::count(prospect.plan, done) == 0) prospect.plan.push_back(done);
}

}  // namespace

std::vector<Prospect> prospectsIn(const Options& options, const Translation& translation) {
  constexpr double kRunsOfAnOuterLoop = 10;
  const MarkedSource& source = translation.source;
  std::set<size_t> settled, aroundMarkers;  // Nothing within a settled region is of interest.
  for (size_t i = 0; i < source.regions.size(); ++i) {
    if (source.regions[i].origin != Origin::Marker) continue;
    settled.insert(i);
    for (const size_t outer : ancestorsOf(source, i)) aroundMarkers.insert(outer);
  }

  std::vector<Prospect> prospects;
  for (size_t i = 0; i < source.regions.size(); ++i) {
    const MarkedRegion& marked = source.regions[i];
    const std::vector<size_t> ancestors = ancestorsOf(source, i);
    if (marked.isDormant || settled.contains(i) || aroundMarkers.contains(i) ||
        std::ranges::any_of(ancestors, [&](size_t outer) { return settled.contains(outer); }) ||
        !isSelected(options, marked.file, marked.line, marked.function))
      continue;
    Prospect prospect{marked.file, marked.function + marked.instance, marked.line, marked.depth};
    try {
      assess(options, translation.toolchain, marked, prospect);
    } catch (const Refusal& refusal) {
      prospect.refusal = refusal;
    } catch (const std::exception& fault) {
      prospect.refusal = Refusal(0, std::string("internal error: ") + fault.what());
    }
    prospect.saving *= std::pow(kRunsOfAnOuterLoop, ancestors.size());
    if (!prospect.plan.empty()) settled.insert(i);
    // An inner loop is mostly refused for the reason that was just given.
    const bool isNews = prospect.refusal && marked.depth > 1 &&
                        (prospects.empty() || !prospects.back().refusal || ancestors.empty() ||
                         prospects.back().refusal->line != prospect.refusal->line);
    if (!prospect.plan.empty() || isNews) prospects.push_back(std::move(prospect));
  }
  return prospects;
}

}  // namespace lw
