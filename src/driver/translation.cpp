#include "driver/translation.h"

#include <fmt/core.h>

#include <algorithm>

#include "codegen/call_site.h"
#include "frontend/prescan.h"
#include "support/files.h"
#include "support/terminal.h"

namespace lw {
namespace {

using Fate = RegionPlan::Fate;
using Origin = MarkedRegion::Origin;

constexpr size_t kMostRegions = 2000;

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
      throw Refusal(0, fmt::format("the file uses the name '{}', as the code for it would", name),
                    "rename it; names that start with lw_ or LW_ are Loopwright's");
}

Call callOf(const MarkedRegion& marked, const std::string& name) {
  const BoundRegion& bound = marked.bound;
  return {name,          bound.region,        bound.arguments, bound.precondition,
          bound.threads, marked.instanceTests};
}

CallSite siteOf(const MarkedRegion& marked, const std::vector<Call>& calls) {
  return printCallSite(calls, marked.team ? std::optional(marked.team->loop) : std::nullopt);
}

class Planner {
 public:
  Planner(const Options& options, Translation& translation)
      : options_(options),
        translation_(translation),
        source_(translation.source),
        toolchains_(toolchainsFor(options, translation.toolchain)) {
    for (const Toolchain& toolchain : toolchains_)
      pickers_.emplace_back(options, toolchain, source_.path);
  }

  void run() {
    translation_.schedules = pickers_[0].schedulesFile();
    for (size_t i = 0; i < source_.regions.size(); ++i) translation_.plans.push_back(planFor(i));
    for (const auto& [place, reason] : unusedParts()) {
      if (options_.frozen) throw InputError(fmt::format("{}: --frozen: {}", place, reason));
      translation_.source.warnings.push_back(fmt::format("{}: warning: {}", place, reason));
    }
    for (size_t i = 0; i < source_.regions.size() && options_.frozen; ++i)
      checkFrozen(source_.regions[i], translation_.plans[i]);
  }

 private:
  bool isEnclosed(const MarkedRegion& marked) const {
    return marked.parent && (translation_.plans[*marked.parent].fate == Fate::Taken ||
                             isEnclosed(source_.regions[*marked.parent]));
  }

  /// A joint region is selected if all its nests are.
  bool isWanted(size_t index) const {
    const MarkedRegion& marked = source_.regions[index];
    return std::ranges::all_of(source_.regions, [&](const MarkedRegion& other) {
      const bool counts =
          marked.origin == Origin::Joint ? other.parent == index : &other == &marked;
      return !counts || isSelected(options_, other.file, other.line, other.function);
    });
  }

  RegionPlan planFor(size_t index) const {
    const MarkedRegion& marked = source_.regions[index];
    if (marked.isDormant) return {Fate::Idle};
    if (isEnclosed(marked)) return {Fate::Enclosed};
    RegionPlan plan = isWanted(index) ? attempt(index) : RegionPlan{Fate::Skipped};
    if (marked.origin == Origin::Joint && plan.fate != Fate::Taken) return {Fate::Idle};
    return plan;
  }

  RegionPlan attempt(size_t index) const {
    const MarkedRegion& marked = source_.regions[index];
    if (marked.refusal) return {Fate::Refused, marked.refusal};
    if (index >= kMostRegions)
      return {Fate::Refused,
              Refusal(0, fmt::format("the file has more than {} regions", kMostRegions),
                      "divide the file")};
    try {
      return take(marked, nameFor(index, source_));
    } catch (const Refusal& refusal) {
      return {Fate::Refused, refusal};
    } catch (const std::exception& fault) {
      // A fault of ours need not stop the user's build.
      return {Fate::Refused, Refusal(0, fmt::format("internal error: {}", fault.what()))};
    }
  }

  RegionPlan take(const MarkedRegion& marked, const std::string& name) const {
    const BoundRegion& bound = marked.bound;
    RegionPlan plan{.form = normalise(bound.region, translation_.toolchain.fp), .name = name};
    // Apart, each nest has its own guard, and one that fails does not hold back the others.
    if (marked.origin == Origin::Joint && !pickers_[0].wouldFuse(plan.form, bound.region.hints))
      return {Fate::Idle};
    plan.scripts = pickers_[0].pick(plan.form, bound.region.hints, plan.unusedEntries);
    Dispatch dispatch{.name = name,
                      .model = plan.form.schedule.model,
                      .toolchain = translation_.toolchain,
                      .thresholds = options_.pick.kind != Pick::Kind::Random};
    for (const PickedScript& picked : plan.scripts) dispatch.variants.push_back(picked.variant);
    for (size_t t = 1; t < toolchains_.size(); ++t) {
      TargetVariants& target = dispatch.narrower.emplace_back(toolchains_[t]);
      for (const PickedScript& picked :
           pickers_[t].pick(plan.form, bound.region.hints, plan.unusedEntries))
        target.variants.push_back(picked.variant);
    }
    plan.code = printRegion(dispatch);
    // Only the site of a team's loop declares names that do not start with the region's.
    const CallSite site = marked.team ? siteOf(marked, {callOf(marked, name)}) : CallSite{};
    checkNamesAreFree(plan.code + site.before + site.beforeHeader, source_);
    return plan;
  }

  /// An entry for another form is stale only beside a region that has none: the same function may
  /// be built with other macros too.
  std::vector<UnusedEntry> unusedParts() const {
    std::set<std::string> forms;
    for (const RegionPlan& plan : translation_.plans) forms.insert(plan.form.hash);
    std::vector<UnusedEntry> parts = pickers_[0].conflicts();
    const auto note = [&](const std::vector<UnusedEntry>& more) {
      for (const UnusedEntry& part : more)
        if (std::ranges::count(parts, part) == 0) parts.push_back(part);
    };
    for (const RegionPlan& plan : translation_.plans) {
      note(plan.unusedEntries);
      for (const Picker& picker : pickers_)
        if (plan.fate == Fate::Taken && !picker.hasEntryFor(plan.form))
          note(picker.staleEntries(plan.form.schedule.model->region, forms));
    }
    return parts;
  }

  void checkFrozen(const MarkedRegion& marked, const RegionPlan& plan) const {
    const std::string subject =
        fmt::format("{}:{}: --frozen: the region", marked.file, marked.line);
    if (plan.fate == Fate::Refused && !marked.isAdopted())
      throw InputError(fmt::format("{} can have no entry, as {}; --skip lets it be", subject,
                                   plan.refusal->what()));
    for (size_t t = 0; t < toolchains_.size() && plan.fate == Fate::Taken; ++t) {
      if (pickers_[t].hasEntryFor(plan.form)) continue;
      const Toolchain& toolchain = toolchains_[t];
      throw InputError(fmt::format(
          "{} has no entry for target={} compiler={} fp={} in {}; `loopwright tune` writes one",
          subject, toolchain.target.name, toolchain.identity, toString(toolchain.fp),
          translation_.schedules.value_or(kSchedulesFileName).string()));
    }
  }

  const Options& options_;
  Translation& translation_;
  const MarkedSource& source_;
  std::vector<Toolchain> toolchains_;  ///< One for each target, the widest first.
  std::vector<Picker> pickers_;
};

/// One line for all the adopted loops that are refused, as a program may have hundreds.
void remarkOnAdoption(const Translation& translation) {
  size_t adopted = 0, refused = 0;
  for (size_t i = 0; i < translation.plans.size(); ++i) {
    if (!translation.source.regions[i].isAdopted() ||
        !(isReported(translation, i) || isJoined(translation, i)))
      continue;
    ++adopted;
    refused += translation.plans[i].fate == Fate::Refused ? 1 : 0;
  }
  if (refused > 0)
    printDiagnostic(fmt::format(
        "{}: remark: {} of {} adopted loops left as written; `loopwright explain` says why",
        translation.source.path, refused, adopted));
}

}  // namespace

Translation parseAsCompiler(const Options& options, const CompilerCall& call,
                            const SourceFile& file, const Reach& reach) {
  const bool isTooLarge = isTooLargeToParse(file.path);
  const std::string text = isTooLarge ? "" : readFile(file.path);
  auto [dialect, toolchain] = probeCompiler(options, call, file);
  Translation translation{toolchain, parseSource(file.path, text, dialect, reach)};
  if (isTooLarge)
    translation.source.parseError =
        fmt::format("{}: the file is larger than {} MB, the limit for a source", file.path,
                    kMostSourceMegabytes);
  while (answerQuestions(call, file, translation.source.reservedNames, dialect))
    translation.source = parseSource(file.path, text, dialect, reach);
  return translation;
}

Translation translate(const Options& options, const CompilerCall& call, const SourceFile& file,
                      bool rewritesHeaders) {
  Translation translation =
      parseAsCompiler(options, call, file, {options.adoption, rewritesHeaders});
  if (translation.source.parseError && options.frozen)
    throw InputError(fmt::format("{}: --frozen: Clang cannot read the file: {}", file.path,
                                 *translation.source.parseError));
  // The program carries this name, as it does that in __FILE__.
  for (MarkedRegion& marked : translation.source.regions)
    marked.bound.region.file = call.remapped(marked.bound.region.file, "-fmacro-prefix-map=");
  if (!translation.source.regions.empty()) Planner(options, translation).run();
  return translation;
}

bool needsRewriting(const Translation& translation) {
  return std::ranges::count(translation.source.regions, Origin::Marker, &MarkedRegion::origin) >
             0 ||
         std::ranges::count(translation.plans, Fate::Taken, &RegionPlan::fate) > 0;
}

bool isReported(const Translation& translation, size_t region) {
  const std::vector<MarkedRegion>& regions = translation.source.regions;
  const MarkedRegion& marked = regions[region];
  const Fate fate = translation.plans[region].fate;
  if (marked.origin == Origin::Joint) return fate == Fate::Taken;
  if (fate == Fate::Idle) return !marked.isAdopted();
  // A joint region stands for its first nest.
  if (isJoined(translation, region)) return marked.line != regions[*marked.parent].line;
  return marked.origin != Origin::Function || fate != Fate::Enclosed;
}

bool isJoined(const Translation& translation, size_t region) {
  const std::optional<size_t> parent = translation.source.regions[region].parent;
  return parent && translation.source.regions[*parent].origin == Origin::Joint &&
         translation.plans[*parent].fate == Fate::Taken;
}

std::string prefixOf(const Translation& translation) {
  std::vector<std::string> regions;
  for (const RegionPlan& plan : translation.plans)
    if (plan.fate == Fate::Taken) regions.push_back(plan.code);
  return regions.empty() ? "" : printFilePrefix(regions);
}

Rewriter rewriterOf(const Translation& translation) {
  const std::vector<MarkedRegion>& regions = translation.source.regions;
  // The instantiations of a template share a site. They are neighbours in the list.
  std::vector<std::pair<size_t, std::vector<Call>>> sites;
  for (size_t i = 0; i < regions.size(); ++i) {
    if (translation.plans[i].fate != Fate::Taken) continue;
    const MarkedRegion* last = sites.empty() ? nullptr : &regions[sites.back().first];
    if (!last || last->begin != regions[i].begin || last->end != regions[i].end)
      sites.emplace_back().first = i;
    sites.back().second.push_back(callOf(regions[i], translation.plans[i].name));
  }
  std::vector<Splice> splices;
  splices.reserve(sites.size());
  for (const auto& [region, calls] : sites) {
    const CallSite site = siteOf(regions[region], calls);
    splices.push_back({region, site.before, site.after, site.beforeHeader, site.afterHeader});
  }
  return {translation.source, splices};
}

void printDiagnostics(const Translation& translation, bool quiet) {
  const MarkedSource& source = translation.source;
  for (const std::string& warning : source.warnings) printDiagnostic(warning);
  if (quiet) return;
  const Target& target = translation.toolchain.target;
  if (source.parseError)
    printDiagnostic(
        fmt::format("{}: remark: the file is left as written, as Clang cannot read it: {}",
                    source.path, *source.parseError));
  for (size_t i = 0; i < translation.plans.size(); ++i) {
    const MarkedRegion& marked = source.regions[i];
    if (const std::optional<Refusal>& refusal = translation.plans[i].refusal;
        refusal && !marked.isAdopted())
      printDiagnostic(
          fmt::format("{}:{}: remark: the region marked at line {} is left as written{}: {}",
                      marked.file, refusal->line ? refusal->line : marked.line, marked.line,
                      marked.instance.empty() ? "" : " for " + marked.instance, refusal->what()));
    if (std::ranges::any_of(translation.plans[i].scripts, &PickedScript::isCutShort))
      printDiagnostic(fmt::format(
          "{}:{}: remark: the region gets a simpler plan, as it is too intricate to analyse "
          "in full",
          marked.file, marked.line));
    const std::optional<std::string>& hint = marked.bound.region.hints.hardware;
    if (hint && Target::named(*hint).vectorBytes > target.vectorBytes)
      printDiagnostic(
          fmt::format("{}:{}: remark: the region is built for {}, not {}; -march decides",
                      marked.file, marked.line, target.name, *hint));
  }
  remarkOnAdoption(translation);
}

}  // namespace lw
