#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "measure/capture.h"
#include "support/toolchain.h"

// A candidate is built as a shared library, from the same text and with the same compiler and flags
// as the code that a build would ship.

namespace lw {

/// The name that KernelSource::code gives its kernel.
constexpr const char* kKernelName = "lw_kernel";

struct KernelSource {
  std::string code;
  double workPerThread = 0;
  int team = 0;  ///< See Variant.
};

/// The C text of a library. With a model, it holds the region's survey too.
std::string librarySource(const KernelSource& kernel, const Model* model = nullptr);

/// Returns why the library could not be built, if it could not. May run on any thread.
std::optional<std::string> buildLibrary(const std::string& source, const Toolchain& toolchain,
                                        const std::filesystem::path& path, double timeoutSeconds);

/// A library loaded into this process, for good: its OpenMP threads outlive any call.
class Library {
 public:
  /// Throws InputError.
  explicit Library(const std::filesystem::path& path);

  /// Uses as many of `threads` as a shipped call with that much work would. False if out of memory.
  bool run(Value* slots, int threads, double work) const;

  /// Does what a shipped call does before its kernel, such as to scan arrays of indices.
  void guard(const Value* slots, int threads) const;

  /// Sets the capture's work and ranges from its slots. False if the guard fails.
  bool survey(Capture& capture) const;

 private:
  void* handle_;
  int (*run_)(Value*, int, double);
  void (*guard_)(const Value*, int);  ///< Null without a survey.
};

}  // namespace lw
