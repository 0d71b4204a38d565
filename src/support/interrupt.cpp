#include "support/interrupt.h"

#include <atomic>

namespace lw {
namespace {

std::atomic<int> pending = 0;

}  // namespace

DeferredInterrupts::DeferredInterrupts() {
  struct sigaction defer = {};
  defer.sa_handler = [](int signal) { pending = signal; };
  defer.sa_flags = SA_RESTART;
  for (size_t i = 0; i < kSignals.size(); ++i) {
    sigaction(kSignals[i], nullptr, &previous_[i]);
    const bool underNohup = kSignals[i] == SIGHUP && previous_[i].sa_handler == SIG_IGN;
    if (!underNohup) sigaction(kSignals[i], &defer, nullptr);
  }
}

DeferredInterrupts::~DeferredInterrupts() {
  for (size_t i = 0; i < kSignals.size(); ++i) sigaction(kSignals[i], &previous_[i], nullptr);
  pending = 0;
}

int pendingInterrupt() { return pending; }

}  // namespace lw
