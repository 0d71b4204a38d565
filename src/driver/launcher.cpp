#include <fmt/core.h>

#include <algorithm>

#include "driver/build_records.h"
#include "driver/ccache.h"
#include "driver/commands.h"
#include "driver/stand_in.h"
#include "driver/user_cache.h"
#include "frontend/prescan.h"
#include "support/files.h"
#include "support/interrupt.h"
#include "support/process.h"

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
        fmt::print(stderr, "{}: remark: the file is left as written, as {}\n", source.path,
                   error.what());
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
    std::ranges::move(flagsForFpMode(options, call), std::back_inserter(arguments_));
    for (const auto& [argument, translation] : translations) {
      if (translation.source.parseError) {
        arguments_.emplace_back("-Wno-unknown-pragmas");  // Its markers stay.
        continue;
      }
      const StandIn& standIn =
          standIns_.emplace_back(translation, call, folder_ / std::to_string(argument));
      arguments_[argument] = standIn.path();
      std::ranges::copy(standIn.flags(), std::back_inserter(arguments_));
    }
  }

  int runCompiler() {
    const std::string output = call_.output().value_or("-");
    const bool preprocesses = call_.has("-E");
    const bool printsDependencies = call_.valuesOf({"-MF"}) == Words{"-"};
    // With a base folder, ccache would respell the stand-ins' paths past our mending.
    const Outcome outcome = run({.words = command(),
                                 .environment = {{"CCACHE_BASEDIR", ""}},
                                 .capture = printsDependencies || (preprocesses && output == "-")});
    fmt::print(stderr, "{}", outcome.errors);
    fmt::print("{}", mended(outcome.output, preprocesses ? &StandIn::mendPreprocessed
                                                         : &StandIn::mendDependencies));
    if (preprocesses) mendFile(output, &StandIn::mendPreprocessed);
    for (const fs::path& file : possibleDependencyFiles(call_))
      mendFile(file, &StandIn::mendDependencies);
    return outcome.status;
  }

 private:
  using Mend = std::string (StandIn::*)(std::string) const;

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
  fs::path folder_;  ///< Of whichever of those two there is.
  std::vector<StandIn> standIns_;
};

/// After the compiler has failed, tries the sources as written. If they fail too, the fault is
/// their own and has been reported.
bool buildsAsWritten(const Options& options, const CompilerCall& call, Words command) {
  const bool mayFallBack = !options.frozen && options.pick.kind != Pick::Kind::Random;
  if (!mayFallBack || call.has("-E") || call.output() == "-" || pendingInterrupt()) return false;
  std::ranges::move(flagsForFpMode(options, call), std::back_inserter(command));
  command.emplace_back("-Wno-unknown-pragmas");
  const Outcome outcome = run({.words = command, .capture = true});
  if (outcome.status != 0) return false;
  fmt::print("{}", outcome.output);
  fmt::print(stderr,
             "loopwright: remark: the errors above come from generated code, so every region is "
             "left as written; --skip leaves out a single one\n");
  return true;
}

}  // namespace

bool mayNeedRewriting(const Options& options, const Words& command) {
  return !suspectsOf(options.adoption, parseCompilerCall(command)).empty();
}

int runCompiler(const Options& options, const Words& command) {
  const CompilerCall call = parseCompilerCall(command);
  if (isAwaitedByCcache()) return declineCaching(call);
  const std::map<size_t, Translation> translations = translateAll(options, call);
  const DeferredInterrupts interrupts;  // The compiler ends first, and the stand-ins are removed.
  if (translations.empty()) return run({command}).status;
  const std::vector<BuildRecord> records = recordsOf(options, call, translations);
  const int status = RewrittenCall(options, call, translations).runCompiler();
  if (status != 0) return buildsAsWritten(options, call, command) ? 0 : status;
  std::ranges::for_each(records, keep);
  // Only now is it clear that the fault was not the file's, of which the compiler has the say.
  for (const auto& [argument, translation] : translations)
    if (translation.source.parseError) printDiagnostics(translation, options.quiet);
  return 0;
}

}  // namespace lw
