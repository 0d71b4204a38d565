#include "driver/translation.h"

#include <fmt/core.h>

#include <algorithm>

#include "frontend/rewrite.h"
#include "support/files.h"

namespace lw {
namespace {

using Fate = RegionPlan::Fate;

/// What the names in a region's code start with, and none of the user's do.
std::string nameFor(size_t region, const MarkedSource& source) {
  std::string name = fmt::format("lw_r{}", region);
  const auto startsWithName = [&](const std::string& theirs) { return theirs.starts_with(name); };
  while (std::ranges::any_of(source.reservedNames, startsWithName)) name += 'x';
  return name;
}

void checkNamesAreFree(const std::string& code, const MarkedSource& source) {
  if (source.reservedNames.empty()) return;
  for (const std::string& name : identifiersIn(printFilePrefix({code})))
    if (source.reservedNames.contains(name))
      throw Refusal(0, fmt::format("the file uses the name '{}', as the code for it would", name));
}

class Planner {
 public:
  Planner(const Options& options, Translation& translation)
      : options_(options),
        translation_(translation),
        source_(translation.source),
        picker_(options, translation.toolchain, source_.path) {}

  void run() {
    translation_.schedules = picker_.schedulesFile();
    for (size_t i = 0; i < source_.regions.size(); ++i) {
      const RegionPlan& plan = translation_.plans.emplace_back(planFor(i));
      if (options_.frozen) checkFrozen(source_.regions[i], plan);
    }
  }

 private:
  bool isEnclosed(const MarkedRegion& marked) const {
    return marked.parent && (translation_.plans[*marked.parent].fate == Fate::Taken ||
                             isEnclosed(source_.regions[*marked.parent]));
  }

  RegionPlan planFor(size_t index) const {
    const MarkedRegion& marked = source_.regions[index];
    if (isEnclosed(marked)) return {Fate::Enclosed};
    if (!isSelected(options_, marked.file, marked.line, marked.function)) return {Fate::Skipped};
    if (marked.refusal) return {Fate::Refused, marked.refusal};
    try {
      return take(marked.bound, nameFor(index, source_));
    } catch (const Refusal& refusal) {
      return {Fate::Refused, refusal};
    } catch (const BadEntry&) {
      throw;
    } catch (const std::exception& fault) {
      // A fault of ours need not stop the user's build.
      return {Fate::Refused, Refusal(0, fmt::format("internal error: {}", fault.what()))};
    }
  }

  RegionPlan take(const BoundRegion& bound, const std::string& name) const {
    RegionPlan plan{.form = normalise(bound.region, translation_.toolchain.fp)};
    plan.scripts = picker_.pick(plan.form, bound.region.hints);
    Dispatch dispatch{.name = name,
                      .model = plan.form.schedule.model,
                      .toolchain = translation_.toolchain,
                      .thresholds = options_.pick.kind != Pick::Kind::Random};
    for (const PickedScript& picked : plan.scripts) dispatch.variants.push_back(picked.variant);
    plan.code = printRegion(dispatch);
    plan.site = printCallSite(dispatch, bound.arguments, bound.precondition);
    checkNamesAreFree(plan.code, source_);
    return plan;
  }

  void checkFrozen(const MarkedRegion& marked, const RegionPlan& plan) const {
    const std::string subject =
        fmt::format("{}:{}: --frozen: the region", marked.file, marked.line);
    if (plan.fate == Fate::Refused)
      throw InputError(fmt::format("{} can have no entry, as {}; --skip lets it be", subject,
                                   plan.refusal->what()));
    if (plan.fate != Fate::Taken || picker_.hasEntryFor(plan.form)) return;
    const Toolchain& toolchain = translation_.toolchain;
    throw InputError(fmt::format(
        "{} has no entry for target={} compiler={} fp={} in {}; `loopwright tune` writes one",
        subject, toolchain.target.name, toolchain.identity, toString(toolchain.fp),
        picker_.schedulesFile().value_or(kSchedulesFileName).string()));
  }

  const Options& options_;
  Translation& translation_;
  const MarkedSource& source_;
  Picker picker_;
};

}  // namespace

Translation translate(const Options& options, const CompilerCall& call, const SourceFile& file) {
  const std::string text = readFile(file.path);
  auto [dialect, toolchain] = probeCompiler(options, call, file);
  Translation translation{toolchain, parseSource(file.path, text, dialect)};
  while (answerQuestions(call, file, translation.source.reservedNames, dialect))
    translation.source = parseSource(file.path, text, dialect);
  if (translation.source.parseError && options.frozen)
    throw InputError(fmt::format("{}: --frozen: Clang cannot read the file: {}", file.path,
                                 *translation.source.parseError));
  // The program carries this name, as it does that in __FILE__.
  for (MarkedRegion& marked : translation.source.regions)
    marked.bound.region.file = call.remapped(marked.bound.region.file, "-fmacro-prefix-map=");
  if (!translation.source.regions.empty()) Planner(options, translation).run();
  return translation;
}

std::string prefixOf(const Translation& translation) {
  std::vector<std::string> regions;
  for (const RegionPlan& plan : translation.plans)
    if (plan.fate == Fate::Taken) regions.push_back(plan.code);
  return regions.empty() ? "" : printFilePrefix(regions);
}

std::string rewrittenText(const Translation& translation, const std::string& prefix,
                          const std::string& includePrefix) {
  std::vector<Splice> splices;
  for (size_t i = 0; i < translation.plans.size(); ++i)
    if (const RegionPlan& plan = translation.plans[i]; plan.fate == Fate::Taken)
      splices.push_back({i, plan.site.before, plan.site.after});
  return rewriteSource(translation.source, prefix, splices, includePrefix);
}

void printDiagnostics(const Translation& translation, bool quiet) {
  const MarkedSource& source = translation.source;
  for (const std::string& warning : source.warnings) fmt::print(stderr, "{}\n", warning);
  if (quiet) return;
  const Target& target = translation.toolchain.target;
  if (source.parseError)
    fmt::print(stderr, "{}: remark: the file is left as written, as Clang cannot read it: {}\n",
               source.path, *source.parseError);
  for (size_t i = 0; i < translation.plans.size(); ++i) {
    const MarkedRegion& marked = source.regions[i];
    if (const std::optional<Refusal>& refusal = translation.plans[i].refusal)
      fmt::print(stderr, "{}:{}: remark: the region marked at line {} is left as written: {}\n",
                 marked.file, refusal->line ? refusal->line : marked.line, marked.line,
                 refusal->what());
    const std::optional<std::string>& hint = marked.bound.region.hints.hardware;
    if (hint && Target::named(*hint).vectorBytes > target.vectorBytes)
      fmt::print(stderr, "{}:{}: remark: the region is built for {}, not {}; -march decides\n",
                 marked.file, marked.line, target.name, *hint);
  }
}

}  // namespace lw
