#include "driver/loop_input.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "driver/emit.h"
#include "schedule/apply.h"
#include "support/edited_file.h"
#include "support/files.h"
#include "support/terminal.h"

namespace lw {
namespace {

/// OpenScop's specification has a reader name each extension that it does not support.
void remarkOnExtensions(const Scop& scop) {
  std::set<std::string> known = {"arrays",      "body",         "clay",     "comment",
                                 "coordinates", "dependence",   "extbody",  "loop",
                                 "null",        "pluto_unroll", "scatnames"};
  const auto check = [&](const std::vector<ScopExtension>& extensions) {
    for (const ScopExtension& extension : extensions)
      if (known.insert(extension.name).second)
        printDiagnostic(
            fmt::format("{}: remark: the extension <{}> is ignored", scop.file, extension.name));
  };
  for (const ScopStatement& statement : scop.statements) check(statement.extensions);
  check(scop.extensions);
}

}  // namespace

bool isNamedLikeC(const std::string& path) {
  const Words endings = {".c", ".cc", ".cp", ".cpp", ".cxx", ".c++", ".C", ".CPP", ".h", ".inc"};
  return std::ranges::count(endings, std::filesystem::path(path).extension().string()) > 0;
}

LoopInput::LoopInput(const Options& options, const std::string& path, const Words& flags,
                     bool asWritten)
    : path_(path), quiet_(options.quiet) {
  if (isNamedLikeC(path)) {
    readC(options, flags, asWritten);
    return;
  }
  constexpr size_t kMostMegabytes = 64;
  for (Scop& scop : readScops(readEditedFile(path, "an OpenScop file", kMostMegabytes), path))
    parts_.push_back({std::move(scop)});
  if (quiet_) return;
  for (const Part& part : parts_) remarkOnExtensions(part.scop);
}

void LoopInput::readC(const Options& options, const Words& flags, bool asWritten) {
  Options unplanned = options;
  unplanned.pick.kind = Pick::Kind::Original;
  unplanned.frozen = false;
  const CompilerCall call = callForFile(path_, flags);
  translation_ = translate(unplanned, call, call.sources[0], /*rewritesHeaders=*/false);
  if (translation_->source.parseError) throw InputError(*translation_->source.parseError);
  printDiagnostics(*translation_, quiet_);
  for (size_t region = 0; region < translation_->plans.size(); ++region) {
    const RegionPlan& plan = translation_->plans[region];
    if (plan.fate != RegionPlan::Fate::Taken) continue;
    const Schedule& form = plan.form.schedule;
    parts_.push_back({.region = region, .form = asWritten ? sourceOrder(form.model) : form});
  }
  if (parts_.empty())
    throw InputError(fmt::format(
        "{} has no marked loops that can be modelled; `loopwright explain` says more", path_));
}

const ScopProgram& LoopInput::program(size_t part) {
  Part& own = parts_[part];
  if (!own.program) own.program = isC() ? programOf(own.form) : programOf(std::move(own.scop));
  return *own.program;
}

const Schedule& LoopInput::schedule(size_t part) {
  const Schedule& result = bareSchedule(part);
  if (Part& own = parts_[part]; !isC() && own.program && !std::exchange(own.hasDependences, true))
    addDependences(*own.program);
  return result;
}

Schedule LoopInput::ordered(size_t part, const Script& script, bool checked,
                            const Names& mappings) {
  if (checked && !script.empty()) applyScript(schedule(part), script);
  const Names others = {"parallel", "vectorize", "collapse", "unroll", "pack", "accumulate"};
  Script kept = script;
  for (size_t i = 0; i < kept.size(); ++i) {
    Step& step = kept[i];
    if (step.primitive == "peel")
      throw ScriptError(fmt::format("step {}, '{}': a scop keeps its own iterators; use cut", i + 1,
                                    toString(step)));
    if (step.primitive == "privatize")
      throw ScriptError(
          fmt::format("step {}, '{}': a scop keeps its own arrays", i + 1, toString(step)));
    if (std::ranges::count(others, step.primitive) == std::ranges::count(mappings, step.primitive))
      continue;
    if (!quiet_)
      printDiagnostic(
          fmt::format("{}: remark: step {}, '{}', is left out: it acts only from C to C", path_,
                      i + 1, toString(step)));
    step = {};
  }
  return applySteps(bareSchedule(part), kept);
}

std::string LoopInput::asC(const std::vector<Script>& scripts, const std::string& output,
                           bool checked) {
  if (!translation_) {
    std::string text;
    for (size_t part = 0; part < size(); ++part)
      text += (part > 0 ? "\n" : "") +
              loopsInC(program(part), ordered(part, scripts[part], checked, {"parallel"}));
    return text;
  }
  for (size_t part = 0; part < size(); ++part) {
    const Schedule& form = parts_[part].form;
    RegionPlan& plan = translation_->plans[parts_[part].region];
    PickedScript picked{scripts[part], {}, "`loopwright apply`"};
    std::erase(picked.script, Step());
    if (!picked.script.empty())
      picked.variant.schedule =
          applyScript(checked ? form : withoutDependences(form), scripts[part]);
    plan.code = printRegion({.name = plan.name,
                             .model = form.model,
                             .toolchain = translation_->toolchain,
                             .variants = {picked.variant},
                             .thresholds = false});
    plan.scripts = {std::move(picked)};
  }
  return emittedSource(*translation_, output);
}

std::string LoopInput::transformed(const std::vector<Script>& scripts, const std::string& output,
                                   bool checked, bool normalised) {
  if (isNamedLikeC(output) || (output == "-" && isC())) return asC(scripts, output, checked);
  std::vector<Scop> scops;
  for (size_t part = 0; part < size(); ++part) {
    const Part& own = parts_[part];
    if (isC() || normalised ||
        std::ranges::count(scripts[part], Step()) < std::ssize(scripts[part]))
      scops.push_back(rescheduled(
          program(part), ordered(part, scripts[part], checked, {"parallel", "vectorize"})));
    else
      scops.push_back(own.program ? own.program->scop : own.scop);
  }
  return toString(scops);
}

void writeOutput(const std::string& output, const std::string& text, const Words& inputs) {
  std::error_code absent;
  for (const std::string& input : inputs)
    if (std::filesystem::equivalent(input, output, absent))
      throw UsageError(fmt::format("the output would overwrite {}", input));
  if (output == "-")
    fmt::print("{}", text);
  else
    writeFile(output, text);
}

}  // namespace lw
