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
  /// When it passes, the command and all that it started are asked to end, and later made to.
  /// Unlike one with a time-out, such a command keeps the terminal.
  std::optional<double> stopAfterSeconds;
};

struct Outcome {
  int status = 0;  ///< As a shell reports it: the exit status, or 128 plus the signal.
  int signal = 0;
  bool timedOut = false, stopped = false;
  std::string output, errors;
};

/// Waits for the command. Throws InputError if it cannot be started.
Outcome run(const Command& command);

/// Replaces this process with a program. Returns only if it cannot, with the system's reason.
std::string become(std::vector<std::string> words);

/// What a compiler that failed said first, if its streams were captured.
std::string firstError(const Outcome& outcome);

/// Such as "exited with status 3" or "was killed by signal 11 (Segmentation fault)".
std::string describe(const Outcome& outcome);

}  // namespace lw
