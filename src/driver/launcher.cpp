#include <fmt/core.h>

#include <algorithm>

#include "driver/commands.h"
#include "driver/stand_in.h"
#include "frontend/prescan.h"
#include "support/files.h"
#include "support/interrupt.h"
#include "support/process.h"

namespace lw {
namespace {

namespace fs = std::filesystem;

/// The sources that are worth parsing.
std::vector<SourceFile> suspectsOf(const CompilerCall& call) {
  if (!call.wordsWith(CompilerOption::NoCompilation).empty()) return {};
  const Words folders = call.valuesOf({"-I", "--include-directory", "-iquote"});
  const auto holdsMarkers = [&](const std::string& path) { return mayHoldMarkers(path, folders); };
  const bool flagsMakeMarkers =
      std::ranges::any_of(call.valuesOf({"-D", "--define-macro"}), mentionsMarker) ||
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
  for (const SourceFile& source : suspectsOf(call)) {
    try {
      Translation translation = translate(options, call, source);
      printDiagnostics(translation, options.quiet);
      if (!translation.source.regions.empty() || translation.source.parseError)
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

/// A run of the compiler with stand-ins for some of its sources.
class RewrittenCall {
 public:
  RewrittenCall(const Options& options, const CompilerCall& call,
                const std::map<size_t, Translation>& translations)
      : call_(call), arguments_(call.arguments) {
    std::ranges::move(flagsForFpMode(options, call), std::back_inserter(arguments_));
    for (const auto& [argument, translation] : translations) {
      if (translation.source.parseError) {
        arguments_.emplace_back("-Wno-unknown-pragmas");  // Its markers stay.
        continue;
      }
      const StandIn& standIn =
          standIns_.emplace_back(translation, call, folder_.path() / std::to_string(argument));
      arguments_[argument] = standIn.path();
      std::ranges::copy(standIn.flags(), std::back_inserter(arguments_));
    }
  }

  int runCompiler() {
    const std::string output = call_.output().value_or("-");
    const bool preprocesses = call_.has("-E");
    const bool printsDependencies = call_.valuesOf({"-MF"}) == Words{"-"};
    const Outcome outcome =
        run({.words = command(), .capture = printsDependencies || (preprocesses && output == "-")});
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
      const fs::path file = folder_.path() / "arguments";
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
  TemporaryFolder folder_;
  std::vector<StandIn> standIns_;
};

}  // namespace

bool mayNeedRewriting(const Words& command) {
  return !suspectsOf(parseCompilerCall(command)).empty();
}

int runCompiler(const Options& options, const Words& command) {
  const CompilerCall call = parseCompilerCall(command);
  const std::map<size_t, Translation> translations = translateAll(options, call);
  const DeferredInterrupts interrupts;  // The compiler ends first, and the stand-ins are removed.
  if (translations.empty()) return run({command}).status;
  return RewrittenCall(options, call, translations).runCompiler();
}

}  // namespace lw
