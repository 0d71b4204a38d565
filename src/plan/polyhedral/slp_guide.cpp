#include "plan/polyhedral/slp_guide.h"

#include <algorithm>

#include "plan/polyhedral/slp_groups.h"
#include "plan/polyhedral/slp_packing.h"
#include "support/error.h"

namespace lw {
namespace {

constexpr int64_t kDefaultSize = 8, kPublishedVectorBytes = 32;

SlpAdvice adviceFor(const Statement& statement, const SlpTrace& trace, const SlpPacking& packing) {
  SlpAdvice advice{.increments = std::vector<int64_t>(statement.iterators.size()),
                   .nodes = packing.nodes};
  for (const SlpPack& pack : packing.packs) {
    advice.instances += std::ssize(pack);
    for (size_t lane = 1; lane < pack.size(); ++lane) {
      const std::vector<int64_t>& before = trace.instances[pack[lane - 1]].iterators;
      const std::vector<int64_t>& after = trace.instances[pack[lane]].iterators;
      for (size_t d = 0; d < after.size(); ++d)
        if (after[d] == before[d] + 1) ++advice.increments[d];
    }
  }
  int64_t most = 1;
  for (size_t d = 0; d < statement.iterators.size(); ++d) {
    if (advice.increments[d] < most) continue;
    most = advice.increments[d];
    advice.iterator = statement.iterators[d];
  }
  return advice;
}

}  // namespace

SlpSurvey surveyBySlp(const Schedule& start, const Target& target, const SlpOptions& options) {
  const Model& model = *start.model;
  const int64_t vectorBytes = options.followsTarget ? target.vectorBytes : kPublishedVectorBytes;
  std::vector<int64_t> lanes;
  int64_t size = kDefaultSize;
  for (const Statement& statement : model.statements) {
    lanes.push_back(vectorBytes / widestBytes(statement.value));
    if (options.followsTarget && !statement.iterators.empty()) size = std::max(size, lanes.back());
  }
  SlpTrace trace;
  try {
    trace = traceSmallRun(start, options.size.value_or(size));
  } catch (const Refusal&) {
    return {};
  }
  if (trace.size == 0) return {};

  const std::vector<SlpPacking> packings = packTrace(model, trace, lanes, options.weighsLocality);
  const std::vector<int> groups = options.guidesFusion ? groupByVectors(start, trace, packings)
                                                       : std::vector<int>(packings.size());
  SlpSurvey survey{trace.size};
  for (size_t s = 0; s < packings.size(); ++s) {
    survey.statements.push_back(adviceFor(model.statements[s], trace, packings[s]));
    survey.statements.back().group = groups[s];
  }
  return survey;
}

SchedulerOptions constraintsOf(const SlpSurvey& survey) {
  const bool separates =
      std::ranges::any_of(survey.statements, [](const SlpAdvice& a) { return a.group != 0; });
  SchedulerOptions options;
  for (size_t s = 0; s < survey.statements.size(); ++s) {
    const SlpAdvice& advice = survey.statements[s];
    if (advice.iterator) options.innermost[s] = {*advice.iterator};
    if (separates) options.apart[s] = advice.group;
  }
  return options;
}

SchedulerOptions guideBySlp(const Schedule& start, const Target& target,
                            const SlpOptions& options) {
  return constraintsOf(surveyBySlp(start, target, options));
}

}  // namespace lw
