#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "driver/options.h"
#include "driver/response_files.h"

// The tool's commands. Each returns the exit status, or throws InputError or UsageError.

namespace lw {

/// A quick test. If it fails, runCompiler() would run the command as it is.
bool mayNeedRewriting(const Options& options, const Words& command);

/// `loopwright COMPILER ARGS...`: runs the compiler with the marked sources rewritten.
int runCompiler(const Options& options, const Words& command);

/// `loopwright explain FILE -- FLAGS`; see callForFile().
int runExplain(const Options& options, const std::string& file, const Words& flags, bool asJson);

/// `loopwright emit FILE -o OUT -- FLAGS`
int runEmit(const Options& options, const std::string& file, const std::string& output,
            const Words& flags);

/// `loopwright scan -p BUILD FILES...` or `loopwright scan FILES... -- FLAGS`
int runScan(const Options& options, const std::optional<std::filesystem::path>& build,
            const Words& files, const Words& flags, bool asJson);

/// `loopwright profile -- COMMAND`
int runProfile(const Options& options, const std::optional<std::filesystem::path>& jsonPath,
               const Words& command);

/// `loopwright verify -- COMMAND`
int runVerify(const Options& options, int tolerance, const Words& command);

/// `loopwright tune -- COMMAND` if there is no `source`, else `loopwright tune SOURCE -- ARGS`.
/// `words` is all that follows the `--`.
int runTune(const Options& options, const std::optional<std::filesystem::path>& source,
            const Words& words);

/// `loopwright report -o OUT`
int runReport(const Options& options, const std::string& output);

/// `loopwright doctor -- FLAGS`
int runDoctor(const Options& options, const Words& flags);

/// `loopwright node-agent ARGS...`: what a runner starts on another machine. Not in --help.
int runNodeAgent(const Words& arguments);

/// `loopwright replay-worker ARGS...`: the child in which `tune` runs a candidate. Not in --help.
int runReplayWorker(const Words& arguments);

}  // namespace lw
