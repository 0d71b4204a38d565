#include "driver/schedule_command.h"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "codegen/outline.h"
#include "driver/loop_input.h"
#include "openscop/traceable.h"
#include "plan/polyhedral/backward_loops.h"
#include "plan/polyhedral/slp_guide.h"
#include "recover/recover.h"
#include "schedule/apply.h"
#include "support/terminal.h"

namespace lw {
namespace {

/// What becomes of one region or scop.
struct Rescheduling {
  Script script;
  std::string findings;  ///< For people.
  Schedule schedule;
};

std::string commented(const std::string& text) {
  std::string result;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) result += "# " + line + "\n";
  return result;
}

FusionPolicy fusionNamed(const std::string& name) {
  if (name == "smart") return FusionPolicy::Smart;
  if (name == "max") return FusionPolicy::Maximal;
  if (name == "min") return FusionPolicy::Minimal;
  throw UsageError(fmt::format("--fusion takes one of smart, max, min, not '{}'", name));
}

std::optional<SlpOptions> guideNamed(const std::string& name) {
  if (name.empty()) return std::nullopt;
  if (name == "weighted") return SlpOptions();
  if (name == "plain") return SlpOptions::plain();
  throw UsageError(fmt::format("--slp takes one of weighted, plain, not '{}'", name));
}

std::string describe(const SlpSurvey& survey, const Model& model, const std::set<size_t>& relaxed) {
  if (survey.statements.empty()) return "";
  std::string text = fmt::format("Unit increments inside packs, traced at size {}:\n", survey.size);
  for (size_t s = 0; s < survey.statements.size(); ++s) {
    const SlpAdvice& advice = survey.statements[s];
    const Statement& statement = model.statements[s];
    text += fmt::format("  {}({}): [{}]", statement.name, fmt::join(statement.iterators, ", "),
                        fmt::join(advice.increments, ", "));
    if (advice.iterator) text += ", vectors along " + *advice.iterator;
    text += relaxed.contains(s) ? ", relaxed\n" : "\n";
  }
  return text;
}

/// On C the empty script stands for the loops as written, so the start itself needs a step.
Script stepThatChangesNothing(const Schedule& start) {
  const auto loop = std::ranges::find_if(start.roots, &Node::isLoop);
  if (loop == start.roots.end()) return {};
  return {{"shift", {start.model->statements[statementsIn(*loop)[0]].name, loop->name, "0"}}};
}

class Rescheduler {
 public:
  Rescheduler(const Options& options, const ScheduleRequest& request, const Words& flags)
      : fusion_(fusionNamed(request.fusion)),
        guide_(guideNamed(request.guide)),
        quiet_(options.quiet),
        input_(options, request.input, flags, request.asWritten),
        target_(input_.isC() ? input_.translation().toolchain.target
                             : Target::named(options.target.value_or("avx2"))) {}

  LoopInput& input() { return input_; }

  /// Keeps the original order, with a remark, where there is no other.
  Rescheduling run(size_t part) {
    const Schedule& start = input_.bareSchedule(part);
    std::string reason;
    try {
      return reschedule(part);
    } catch (const Refusal& refusal) {
      reason = refusal.what();
    } catch (const ScriptError& error) {
      reason = fmt::format("no script gives the schedule that was found ({})", error.what());
    }
    remark(part, "the original order is kept: " + reason);
    return {.schedule = input_.isC() ? sourceOrder(start.model) : start};
  }

  std::string loopsOf(size_t part, const Schedule& schedule) {
    try {
      return input_.isC() ? outlineOf(schedule) : loopsInC(input_.program(part), schedule);
    } catch (const InputError& error) {
      return error.what();
    } catch (const Refusal& refusal) {
      return fmt::format("The loops cannot be shown: {}", refusal.what());
    }
  }

 private:
  Rescheduling reschedule(size_t part) {
    const Schedule& start = input_.schedule(part);
    for (const Statement& statement : start.model->statements)
      if (!statement.limits.empty())
        throw Refusal(0,
                      fmt::format("data decides the length of a loop around {}", statement.name));

    SlpSurvey survey;
    if (guide_) {
      survey = surveyBySlp(input_.isC() ? start : traceableSchedule(input_.program(part)), target_,
                           *guide_);
      if (survey.size == 0) remark(part, "there is no SLP guide: even a small run is too long");
    }
    SchedulerOptions options = constraintsOf(survey);
    options.fusion = fusion_;
    const std::optional<AffineSchedule> found = scheduleWithBackwardLoops(start, options);
    if (!found) throw Refusal(0, "the scheduler found no schedule within its quota");

    Rescheduling result{.findings = describe(survey, *start.model, found->relaxed),
                        .schedule = scheduleFromTimes(start.model, found->times)};
    result.script = recoverScript(start, result.schedule);
    if (result.script.empty() && input_.isC()) result.script = stepThatChangesNothing(start);
    applyScript(start, result.script);
    result.schedule = applySteps(start, result.script);  // With the names that further steps use.
    return result;
  }

  void remark(size_t part, const std::string& text) const {
    const std::string region = input_.size() > 1 ? fmt::format("region {}: ", part + 1) : "";
    if (!quiet_) printDiagnostic(fmt::format("{}: remark: {}{}", input_.path(), region, text));
  }

  FusionPolicy fusion_;
  std::optional<SlpOptions> guide_;
  bool quiet_;
  LoopInput input_;
  Target target_;
};

}  // namespace

int runSchedule(const Options& options, const ScheduleRequest& request, const Words& flags) {
  Rescheduler rescheduler(options, request, flags);
  LoopInput& input = rescheduler.input();
  if (input.size() == 0) throw InputError(fmt::format("{} holds no scop", input.path()));
  std::vector<Script> scripts;
  std::string report;
  for (size_t part = 0; part < input.size(); ++part) {
    Rescheduling result = rescheduler.run(part);
    if (part > 0) report += fmt::format("\nregion {}\n", part + 1);
    report += commented(result.findings) + toString(result.script) +
              commented(rescheduler.loopsOf(part, result.schedule));
    scripts.push_back(std::move(result.script));
  }
  if (request.output)
    writeOutput(*request.output, input.transformed(scripts, *request.output, /*checked=*/true),
                {request.input});
  if (request.output != "-") fmt::print("{}", report);
  return 0;
}

}  // namespace lw
