#pragma once

#include <array>
#include <atomic>
#include <filesystem>
#include <optional>
#include <span>

#include "triton/runtime/launch_record.h"

namespace lw::triton {

using Grid = std::array<int, 3>;

struct LaunchFault {
  size_t notice = 0;
  int64_t detail = 0;
};

/// The threads that OpenMP would give a launch now.
int availableThreads();

/// A compiled KernelText. Several threads may launch it at once.
class LoadedKernel {
 public:
  /// Throws InputError if the library cannot be loaded.
  LoadedKernel(const std::filesystem::path& library, int64_t scratchBytes);
  ~LoadedKernel();
  LoadedKernel(const LoadedKernel&) = delete;
  LoadedKernel& operator=(const LoadedKernel&) = delete;

  /// Runs all the programs. With 0 `threads`, it takes as many as its earlier launches would have
  /// kept busy. Throws std::bad_alloc.
  std::optional<LaunchFault> launch(std::span<const lw_slot> slots, const Grid& grid, int threads);

 private:
  void* library_;
  lw_program_runner* run_ = nullptr;
  int64_t scratchBytes_;
  std::atomic<double> secondsPerProgram_ = 1;
};

}  // namespace lw::triton
