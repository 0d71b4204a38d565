#include "search/progress.h"

#include <fmt/core.h>
#include <sys/ioctl.h>

#include "support/clock.h"
#include "support/terminal.h"

namespace lw {
namespace {

constexpr double kSecondsBetweenPlainLines = 5;

size_t widthOf(std::FILE* terminal) {
  winsize size = {};
  return ioctl(fileno(terminal), TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

/// A terminal that has gone away must not cost the results, so failures are ignored.
void put(std::FILE* stream, const std::string& text) {
  std::fputs(text.c_str(), stream);
  std::fflush(stream);
}

}  // namespace

Progress::Progress(bool quiet, std::FILE* stream)
    : quiet_(quiet), stream_(stream), onTerminal_(isCapableTerminal(stream)) {}

void Progress::status(const std::string& text) {
  if (quiet_) return;
  if (onTerminal_) {
    put(stream_, "\r" + text.substr(0, widthOf(stream_) - 1) + "\x1b[K");
    statusShown_ = true;
  } else if (now() - lastStatus_ >= kSecondsBetweenPlainLines) {
    put(stream_, text + "\n");
    lastStatus_ = now();
  }
}

void Progress::say(const std::string& text) {
  if (!quiet_) warn(text);
}

void Progress::warn(const std::string& text) {
  clearStatus();
  put(stream_, text + "\n");
}

void Progress::clearStatus() {
  if (statusShown_) put(stream_, "\r\x1b[K");
  statusShown_ = false;
}

std::string formatSeconds(double seconds) {
  if (seconds >= 99.95) return fmt::format("{:.0f} s", seconds);
  if (seconds >= 0.9995) return fmt::format("{:.3g} s", seconds);
  if (seconds >= 0.9995e-3) return fmt::format("{:.3g} ms", seconds * 1e3);
  if (seconds >= 0.9995e-6) return fmt::format("{:.3g} us", seconds * 1e6);
  return fmt::format("{:.0f} ns", seconds * 1e9);
}

}  // namespace lw
