#include "triton/launch.h"

#include <dlfcn.h>
#include <fmt/core.h>
#include <omp.h>
#include <pthread.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <vector>

#include "support/error.h"
#include "triton/emit/instance_text.h"

namespace lw::triton {
namespace {

/// The least work that pays for a thread, and about what a thread takes at a time.
constexpr double kSecondsPerThread = 2.5e-6, kSecondsPerHelping = 10e-6;

/// One for the process, so that kernels which run at once agree on them.
alignas(64) int locks[LW_LOCK_COUNT * LW_LOCK_SPACING];

/// OpenMP's threads do not survive a fork, and a child that asked for them would wait for ever.
bool isForked = false;
[[maybe_unused]] const int kWatchesForks = pthread_atfork(nullptr, nullptr, [] {
  isForked = true;
  std::ranges::fill(locks, 0);
});

/// Null if there is not enough memory.
char* threadScratch(int64_t bytes) {
  constexpr int64_t kPage = 4096;
  thread_local std::unique_ptr<char, decltype(&std::free)> memory(nullptr, std::free);
  thread_local int64_t size = 0;
  if (!memory || size < bytes) {
    size = (bytes / kPage + 1) * kPage;
    memory.reset(static_cast<char*>(std::aligned_alloc(kPage, size)));
  }
  return memory.get();
}

/// The programs that one thread starts with. From launch to launch it finds their data in its
/// cache.
struct alignas(128) ProgramShare {
  std::atomic<int64_t> next;
};

}  // namespace

int availableThreads() { return isForked || omp_in_parallel() ? 1 : omp_get_max_threads(); }

LoadedKernel::LoadedKernel(const std::filesystem::path& library, int64_t scratchBytes)
    : library_(dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL)), scratchBytes_(scratchBytes) {
  if (library_)
    run_ = reinterpret_cast<lw_program_runner*>(dlsym(library_, kProgramsSymbol.c_str()));
  if (!run_) throw InputError(fmt::format("cannot load a compiled kernel: {}", dlerror()));
}

LoadedKernel::~LoadedKernel() { dlclose(library_); }

std::optional<LaunchFault> LoadedKernel::launch(std::span<const lw_slot> slots, const Grid& grid,
                                                int threads) {
  const int64_t count = int64_t{grid[0]} * grid[1] * grid[2];
  if (count == 0) return std::nullopt;
  const double each = secondsPerProgram_.load(std::memory_order_relaxed);
  if (threads == 0)
    threads = static_cast<int>(
        std::clamp<double>(each * count / kSecondsPerThread, 1, availableThreads()));
  const int64_t team = isForked ? 1 : std::min<int64_t>(threads, count);
  lw_launch record{slots.data(), {grid[0], grid[1], grid[2]}, 0, 0, locks, 0};
  char* const ownScratch = threadScratch(scratchBytes_);
  if (!ownScratch) throw std::bad_alloc();

  const auto startOf = [&](int64_t share) {
    return count / team * share + std::min(share, count % team);
  };
  const auto timed = [&](const auto& work) {
    const double start = omp_get_wtime();
    if (const int64_t done = work(); done > 0)
      secondsPerProgram_.store((omp_get_wtime() - start) / done, std::memory_order_relaxed);
  };
  if (team == 1) {
    timed([&] { return run_(&record, 0, count, ownScratch), count; });
  } else {
    const int64_t most = startOf(1), least = most / 64 + 1;
    const auto helping =
        static_cast<int64_t>(std::clamp<double>(kSecondsPerHelping / each, least, most));
    // A launch of one helping each is over before threads could hand anything over.
    const bool isBrief = helping == most;
    std::vector<ProgramShare> shares(isBrief ? 0 : team);
    for (int64_t share = 0; share < std::ssize(shares); ++share)
      shares[share].next = startOf(share);
    std::atomic<bool> lacksMemory = false;
#pragma omp parallel num_threads(team)
    {
      const int own = omp_get_thread_num();
      char* const scratch = threadScratch(scratchBytes_);
      const auto work = [&] {
        int64_t done = 0;
        for (int64_t share = own; isBrief && share < team; share += omp_get_num_threads()) {
          run_(&record, startOf(share), startOf(share + 1), scratch);
          done += startOf(share + 1) - startOf(share);
        }
        for (int64_t turn = 0; turn < std::ssize(shares); ++turn) {
          const int64_t share = (own + turn) % team, end = startOf(share + 1);
          for (int64_t first = 0; (first = shares[share].next.fetch_add(helping)) < end;) {
            run_(&record, first, std::min(first + helping, end), scratch);
            done += std::min(helping, end - first);
          }
        }
        return done;
      };
      if (!scratch)
        lacksMemory = true;
      else if (own == 0)
        timed(work);
      else
        work();
    }
    if (lacksMemory) throw std::bad_alloc();
  }
  if (record.failed_notice == 0) return std::nullopt;
  return LaunchFault{static_cast<size_t>(record.failed_notice - 1), record.failed_detail};
}

}  // namespace lw::triton
