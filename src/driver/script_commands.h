#pragma once

#include <string>

#include "driver/options.h"
#include "driver/response_files.h"

// The commands that recover, apply and export scripts. They return and throw as those of
// driver/commands.h do.

namespace lw {

/// Their own words on the command line. An option that is not given is empty.
struct ScriptRequest {
  std::string first, second;  ///< The two files, in the order of the command.
  std::string output = "-", format;
  std::string alphaPriority, betaStrategy, betaTargeting;
  bool asWritten = false, unchecked = false, normalised = false, timed = false;
};

/// `loopwright recover SOURCE TARGET -- FLAGS`
int runRecover(const Options& options, const ScriptRequest& request, const Words& flags);

/// `loopwright apply SCRIPT INPUT -o OUT -- FLAGS`
int runApply(const Options& options, const ScriptRequest& request, const Words& flags);

/// `loopwright export SCRIPT INPUT --format FORMAT -- FLAGS`
int runExport(const Options& options, const ScriptRequest& request, const Words& flags);

}  // namespace lw
