#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "measure/synthetic.h"
#include "measure/trial.h"

// Generated code runs only in workers: freshly executed processes, since it may crash or hang, and
// since libgomp does not survive a fork.

namespace lw {

/// Runs a captured call.
struct ReplayJob {
  std::filesystem::path capture;
  std::filesystem::path library;   ///< Empty for the interpreter.
  std::filesystem::path expected;  ///< Outputs to compare with, if any.
  std::filesystem::path record;    ///< Where to leave the outputs, if anywhere.
  double epsilon = 0;              ///< See Tolerance.
  bool nudge = false;              ///< See Image.
  int threads = 1;
  /// Repeat the call, with the threads that a shipped one would take. Otherwise it runs once, with
  /// all the threads.
  bool timed = false;
  double limitSeconds = 10;  ///< For one call.
  int team = 0;              ///< If set, the kernel takes that many threads whatever its work.
  /// A library with a survey, which then runs before each call and counts in its time.
  std::filesystem::path guard;
};

/// Makes up a call; see synthesiseCapture().
struct SampleJob {
  std::filesystem::path capture;
  std::filesystem::path library;   ///< With a survey.
  std::filesystem::path original;  ///< The capture that holds the kept arrays.
  SampleRequest request;
};

/// Cuts a call short; see shortenCapture().
struct ShortenJob {
  std::filesystem::path capture;
  std::filesystem::path library;  ///< With a survey.
  std::filesystem::path original;
  double fraction = 1;
};

/// Starts workers for one region.
struct Workers {
  std::vector<std::string> command;  ///< The words that make a process call workerMain().
  std::filesystem::path descriptor;

  Trial replay(const ReplayJob& job) const;
  /// These return whether there is such a call.
  bool sample(const SampleJob& job) const;
  bool shorten(const ShortenJob& job) const;
};

/// Does the job that `arguments` describe, and returns the exit status.
int workerMain(const std::vector<std::string>& arguments);

}  // namespace lw
