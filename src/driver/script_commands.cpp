#include "driver/script_commands.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "driver/script_file.h"
#include "recover/recover.h"
#include "schedule/apply.h"

namespace lw {
namespace {

/// `words` are in the order of the enumeration.
template <class Choice>
std::optional<Choice> choiceOf(std::string_view option, const std::string& word,
                               const Words& words) {
  if (word.empty()) return std::nullopt;
  const auto found = std::ranges::find(words, word);
  if (found == words.end())
    throw UsageError(
        fmt::format("{} takes one of {}, not '{}'", option, fmt::join(words, ", "), word));
  return static_cast<Choice>(found - words.begin());
}

ScriptFormat formatOf(const ScriptRequest& request) {
  return choiceOf<ScriptFormat>("--format", request.format,
                                {"script", "json", "clay", "mlir", "halide", "tvm"})
      .value_or(ScriptFormat::Script);
}

RecoveryOptions recoveryOptionsOf(const ScriptRequest& request) {
  return {
      choiceOf<AlphaPriority>("--alpha-priority", request.alphaPriority, {"schedule", "primitive"}),
      choiceOf<BetaStrategy>("--beta-strategy", request.betaStrategy,
                             {"maxfuse", "maxsplit", "isolate"}),
      choiceOf<BetaTargeting>("--beta-targeting", request.betaTargeting,
                              {"statement", "segment", "group"}),
      formatOf(request) == ScriptFormat::Clay};
}

/// The counters of C's model need not be those of its text, so what a statement touches is the
/// better guide. A scop may not say, though.
AlignedTarget alignedParts(LoopInput& source, LoopInput& target, size_t part) {
  const ScopProgram &from = source.program(part), &to = target.program(part);
  if (source.isC() && !target.isC()) {
    try {
      return align(from, to, /*byPosition=*/false);
    } catch (const InputError&) {
      return align(from, to, /*byPosition=*/true);
    }
  }
  return align(from, to, /*byPosition=*/!target.isC());
}

/// Puts the script's name before a fault in it.
template <class Work>
std::string blamingScript(const std::string& path, const Work& work) {
  try {
    return work();
  } catch (const ScriptError& error) {
    throw InputError(fmt::format("{}: {}", path, error.what()));
  }
}

}  // namespace

int runRecover(const Options& options, const ScriptRequest& request, const Words& flags) {
  const auto start = std::chrono::steady_clock::now();
  const ScriptFormat format = formatOf(request);
  const RecoveryOptions recovery = recoveryOptionsOf(request);
  LoopInput source(options, request.first, flags, request.asWritten);
  LoopInput target(options, request.second, flags, /*asWritten=*/true);
  if (source.size() == 0) throw InputError(fmt::format("{} holds no scop", source.path()));
  if (source.size() != target.size())
    throw InputError(fmt::format("the number of regions is {} in {}, and {} in {}", source.size(),
                                 source.path(), target.size(), target.path()));
  std::vector<Script> scripts;
  for (size_t part = 0; part < source.size(); ++part) {
    const AlignedTarget aligned = alignedParts(source, target, part);
    std::ranges::move(recoverScript(aligned.source, aligned.target, recovery),
                      std::back_inserter(scripts.emplace_back(aligned.cuts)));
  }
  writeOutput(request.output, printScripts(source, scripts, format),
              {request.first, request.second});
  if (request.timed) {
    const std::chrono::duration<double, std::milli> spent =
        std::chrono::steady_clock::now() - start;
    fmt::print(stderr, "read, recovered and written in {:.3f} ms\n", spent.count());
  }
  return 0;
}

int runApply(const Options& options, const ScriptRequest& request, const Words& flags) {
  LoopInput input(options, request.second, flags, request.asWritten);
  const std::string text = blamingScript(request.first, [&] {
    return input.transformed(readScripts(request.first, input), request.output, !request.unchecked,
                             request.normalised);
  });
  writeOutput(request.output, text, {request.first, request.second});
  return 0;
}

int runExport(const Options& options, const ScriptRequest& request, const Words& flags) {
  const ScriptFormat format = formatOf(request);
  LoopInput input(options, request.second, flags, request.asWritten);
  const std::string text = blamingScript(request.first, [&] {
    const std::vector<Script> scripts = readScripts(request.first, input);
    for (size_t part = 0; part < scripts.size(); ++part) {
      if (request.unchecked)
        applySteps(input.bareSchedule(part), scripts[part]);
      else
        applyScript(input.schedule(part), scripts[part]);
    }
    return printScripts(input, scripts, format);
  });
  writeOutput(request.output, text, {request.first, request.second});
  return 0;
}

}  // namespace lw
