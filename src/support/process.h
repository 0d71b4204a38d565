#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace lw {

/// A program to run. No shell sees the words.
struct Command {
  std::vector<std::string> words;
  std::map<std::string, std::string> environment;  ///< Added to ours.
  /// Collect its output and give it no input; otherwise it shares our streams.
  bool capture = false;
  /// When it passes, or on a deferred interrupt, the command and all that it started are killed.
  std::optional<double> timeoutSeconds;
};

struct Outcome {
  int status = 0;  ///< As a shell reports it: the exit status, or 128 plus the signal.
  int signal = 0;
  bool timedOut = false;
  std::string output, errors;
};

/// Waits for the command. Throws InputError if it cannot be started.
Outcome run(const Command& command);

/// Such as "exited with status 3" or "was killed by signal 11 (Segmentation fault)".
std::string describe(const Outcome& outcome);

}  // namespace lw
