#include <fmt/core.h>

#include <algorithm>

#include "driver/build_records.h"
#include "driver/ccache.h"
#include "driver/commands.h"
#include "driver/requirements.h"
#include "driver/stand_in.h"
#include "driver/steady_path.h"
#include "driver/user_cache.h"
#include "frontend/prescan.h"
#include "support/files.h"
#include "support/hash.h"
#include "support/interrupt.h"
#include "support/process.h"
#include "support/terminal.h"

namespace lw {
namespace {

namespace fs = std::filesystem;

/// The sources that are worth parsing.
std::vector<SourceFile> suspectsOf(const Adoption& adoption, const CompilerCall& call) {
  if (!call.wordsWith(CompilerOption::NoCompilation).empty()) return {};
  const Words folders = call.valuesOf({"-I", "--include-directory", "-iquote"});
  const auto holdsMarkers = [&](const std::string& path) {
    return mayHoldMarkers(path, folders, adoption);
  };
  const auto makesMarkers = [&](const std::string& macro) {
    return mentionsMarker(macro, adoption);
  };
  const bool flagsMakeMarkers =
      std::ranges::any_of(call.valuesOf({"-D", "--define-macro"}), makesMarkers) ||
      std::ranges::any_of(call.valuesOf({"-include", "--include", "-imacros"}), holdsMarkers);

  std::vector<SourceFile> suspects;
  std::ranges::copy_if(call.sources, std::back_inserter(suspects), [&](const SourceFile& source) {
    std::error_code absent;
    return flagsMakeMarkers ? fs::is_regular_file(source.path, absent) : holdsMarkers(source.path);
  });
  return suspects;
}

/// The files that have or may have markers, by their places among the call's arguments.
std::map<size_t, Translation> translateAll(const Options& options, const CompilerCall& call) {
  std::map<size_t, Translation> translations;
  for (const SourceFile& source : suspectsOf(options.adoption, call)) {
    try {
      Translation translation = translate(options, call, source);
      if (!translation.source.parseError) printDiagnostics(translation, options.quiet);
      if (needsRewriting(translation) || translation.source.parseError)
        translations.emplace(source.argument, std::move(translation));
    } catch (const ProbeError& error) {
      if (options.frozen) throw;
      if (!options.quiet)
        printDiagnostic(fmt::format("{}: remark: the file is left as written, as {}", source.path,
                                    error.what()));
    }
  }
  return translations;
}

std::vector<BuildRecord> recordsOf(const Options& options, const CompilerCall& call,
                                   const std::map<size_t, Translation>& translations) {
  std::vector<BuildRecord> records;
  for (const SourceFile& source : call.sources)
    if (const auto found = translations.find(source.argument); found != translations.end())
      if (std::optional<BuildRecord> record = recordOf(options, call, source, found->second))
        records.push_back(std::move(*record));
  return records;
}

/// Differs whenever the generated code does.
std::string purposeOf(const CompilerCall& call, const std::map<size_t, Translation>& translations) {
  Words words = {call.output().value_or("")};
  for (const auto& [argument, translation] : translations) {
    words.push_back(translation.source.path);
    for (const RegionPlan& plan : translation.plans) words.push_back(plan.code);
  }
  return joinArguments(words);
}

/// A run of the compiler with stand-ins for some of its sources.
class RewrittenCall {
 public:
  RewrittenCall(const Options& options, const CompilerCall& call,
                const std::map<size_t, Translation>& translations)
      : call_(call), arguments_(call.arguments) {
    folder_ = usesCompilerCache(call) ? repeatable_.emplace(purposeOf(call, translations)).path()
                                      : temporary_.emplace().path();
    if (temporary_ && recordsInputPath(call)) folder_ = steady_.emplace(folder_, call).path();
    std::ranges::move(flagsForFpMode(options, call), std::back_inserter(arguments_));
    for (const auto& [argument, translation] : translations) {
      if (translation.source.parseError) {
        arguments_.emplace_back("-Wno-unknown-pragmas");  // Its markers stay.
        continue;
      }
      if (!needsRewriting(translation)) continue;
      const StandIn& standIn =
          standIns_.emplace_back(translation, call, folderFor(translation.source.path));
      arguments_[argument] = standIn.path();
      std::ranges::copy(standIn.flags(), std::back_inserter(arguments_));
    }
  }

  /// With `holdsErrors`, the compiler's diagnostics are returned and not shown.
  Outcome runCompiler(bool holdsErrors = false) {
    const std::string output = call_.output().value_or("-");
    const bool preprocesses = call_.has("-E");
    const bool printsDependencies = call_.valuesOf({"-MF"}) == Words{"-"};
    // With a base folder, ccache would respell the stand-ins' paths past our mending.
    Outcome outcome =
        run({.words = command(),
             .environment = {{"CCACHE_BASEDIR", ""}},
             .capture = holdsErrors || printsDependencies || (preprocesses && output == "-")});
    if (!holdsErrors) fmt::print(stderr, "{}", outcome.errors);
    if (!holdsErrors || outcome.status == 0)
      fmt::print("{}", mended(outcome.output, preprocesses ? &StandIn::mendPreprocessed
                                                           : &StandIn::mendDependencies));
    if (preprocesses) mendFile(output, &StandIn::mendPreprocessed);
    for (const fs::path& file : possibleDependencyFiles(call_))
      mendFile(file, &StandIn::mendDependencies);
    return outcome;
  }

 private:
  using Mend = std::string (StandIn::*)(std::string) const;

  /// Its name tells sources apart, and depends on nothing else in the call.
  fs::path folderFor(const std::string& source) const {
    fs::path folder = folder_ / stableHash(call_.remapped(source, "-fmacro-prefix-map="));
    while (fs::exists(folder)) folder += "_";
    return folder;
  }

  /// A line that needed a response file may be too long without one.
  Words command() const {
    Words words = call_.compiler;
    if (call_.usedResponseFile) {
      const fs::path file = folder_ / "arguments";
      writeFile(file, joinArguments(arguments_));
      words.push_back("@" + file.string());
    } else {
      words.insert(words.end(), arguments_.begin(), arguments_.end());
    }
    return words;
  }

  std::string mended(std::string text, Mend mend) const {
    for (const StandIn& standIn : standIns_) text = (standIn.*mend)(std::move(text));
    return text;
  }

  void mendFile(const fs::path& path, Mend mend) const {
    std::error_code absent;
    if (!fs::is_regular_file(path, absent)) return;
    const std::string text = readFile(path);
    if (const std::string result = mended(text, mend); result != text) writeFile(path, result);
  }

  const CompilerCall& call_;
  Words arguments_;
  std::optional<RepeatableFolder> repeatable_;
  std::optional<TemporaryFolder> temporary_;
  std::optional<SteadyPath> steady_;
  fs::path folder_;  ///< The path of the last of those that there is.
  std::vector<StandIn> standIns_;
};

/// Whether a second run of the compiler would find its input again, and add nothing to a stream.
bool canBeRepeated(const CompilerCall& call) {
  const auto isFile = [](const SourceFile& source) { return fs::is_regular_file(source.path); };
  return !call.has("-E") && call.output() != "-" && call.valuesOf({"-MF"}) != Words{"-"} &&
         std::ranges::count(call.arguments, "-") == 0 && std::ranges::all_of(call.sources, isFile);
}

/// After the compiler has ended with `status`, tries the sources with only their markers removed.
/// If they fail too, the fault is their own.
bool buildsAsWritten(const Options& options, const CompilerCall& call,
                     std::map<size_t, Translation> translations, int status) {
  bool hadCode = false;
  for (auto& [argument, translation] : translations)
    for (RegionPlan& plan : translation.plans)
      hadCode |= std::exchange(plan, {RegionPlan::Fate::Skipped}).fate == RegionPlan::Fate::Taken;
  const bool mayFallBack = !options.frozen && options.pick.kind != Pick::Kind::Random;
  if (!hadCode || !mayFallBack || !canBeRepeated(call) || pendingInterrupt()) return false;
  const Outcome outcome =
      RewrittenCall(options, call, translations).runCompiler(/*holdsErrors=*/true);
  // Status 1 comes after a full report. A compiler that crashed may not have reached the source.
  if (status != 1 && status != outcome.status) fmt::print(stderr, "{}", outcome.errors);
  if (outcome.status != 0) return false;
  printDiagnostic(
      "loopwright: remark: the errors above come from generated code, so every region is "
      "left as written; --skip leaves out a single one");
  return true;
}

}  // namespace

bool mayNeedRewriting(const Options& options, const Words& command) {
  return !suspectsOf(options.adoption, parseCompilerCall(command)).empty();
}

int runCompiler(const Options& options, const Words& command) {
  const CompilerCall call = parseCompilerCall(command);
  if (isAwaitedByCcache()) return declineCaching(call);
  std::map<size_t, Translation> translations = translateAll(options, call);
  const DeferredInterrupts interrupts;  // The compiler ends first, and the stand-ins are removed.
  if (translations.empty()) return run({command}).status;
  const std::vector<BuildRecord> records = recordsOf(options, call, translations);
  const int status = RewrittenCall(options, call, translations).runCompiler().status;
  if (status != 0) {
    if (call.has("-fopenmp") && !call.has("-c") && !pendingInterrupt())
      if (const std::optional<std::string> missing = missingOpenmp(call))
        throw InputError(*missing);
    return buildsAsWritten(options, call, std::move(translations), status) ? 0 : status;
  }
  std::ranges::for_each(records, keep);
  // Only now is it clear that the fault was not the file's, of which the compiler has the say.
  for (const auto& [argument, translation] : translations)
    if (translation.source.parseError) printDiagnostics(translation, options.quiet);
  return 0;
}

}  // namespace lw
