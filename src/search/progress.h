#pragma once

#include <cstdio>
#include <string>

namespace lw {

/// The tuner's voice. On a terminal the status is one line that is rewritten; elsewhere it is a
/// plain line now and then.
class Progress {
 public:
  explicit Progress(bool quiet, std::FILE* stream = stderr);
  ~Progress() { clearStatus(); }
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  /// These two are silent if quiet.
  void status(const std::string& text);
  void say(const std::string& text);

  void warn(const std::string& text);

 private:
  void clearStatus();

  bool quiet_;
  std::FILE* stream_;
  bool onTerminal_;
  bool statusShown_ = false;
  double lastStatus_ = 0;
};

/// Three digits and a unit, such as "41.3 ms".
std::string formatSeconds(double seconds);

}  // namespace lw
