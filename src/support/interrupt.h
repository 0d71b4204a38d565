#pragma once

#include <array>
#include <csignal>

namespace lw {

/// While one exists, Ctrl-C, SIGTERM and SIGHUP only set a flag, so that work can end in order.
class DeferredInterrupts {
 public:
  DeferredInterrupts();
  ~DeferredInterrupts();
  DeferredInterrupts(const DeferredInterrupts&) = delete;
  DeferredInterrupts& operator=(const DeferredInterrupts&) = delete;

 private:
  static constexpr std::array kSignals = {SIGINT, SIGTERM, SIGHUP};
  std::array<struct sigaction, kSignals.size()> previous_{};
};

/// The signal that has been deferred, or 0.
int pendingInterrupt();

}  // namespace lw
