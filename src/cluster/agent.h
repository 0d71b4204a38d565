#pragma once

#include <string>
#include <vector>

namespace lw {

/// Runs trials for a tuner on another machine, until that says to quit or is gone. They talk over
/// the standard streams, or over the files whose stem is the one argument. For `workerCommand`, see
/// Workers. Returns the exit status.
int agentMain(const std::vector<std::string>& arguments,
              const std::vector<std::string>& workerCommand);

}  // namespace lw
