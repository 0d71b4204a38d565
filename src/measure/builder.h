#pragma once

#include <filesystem>
#include <future>
#include <map>
#include <optional>
#include <semaphore>
#include <string>

#include "measure/trial.h"
#include "support/toolchain.h"

namespace lw {

/// Builds libraries in the background, a few at a time, and each text only once in a folder.
class LibraryBuilder {
 public:
  struct Built {
    std::filesystem::path library;
    std::optional<std::string> failure;
    Trial::Verdict verdict = Trial::Verdict::Unbuilt;  ///< Of a failure.
    double seconds = 0;
  };
  using Build = std::shared_future<Built>;

  LibraryBuilder(std::filesystem::path folder, int jobs);
  ~LibraryBuilder() { finish(); }
  LibraryBuilder(const LibraryBuilder&) = delete;
  LibraryBuilder& operator=(const LibraryBuilder&) = delete;

  /// `source` is that of librarySource(), and `deadline` is by now(). The compiler may have a
  /// processor for that many seconds, unless they are 0.
  Build start(const std::string& source, Toolchain toolchain, double deadline,
              int processorSeconds = 0);

  static Build failed(std::string failure, Trial::Verdict verdict);

  /// Returns when no compiler runs any more.
  void finish() const;

 private:
  std::filesystem::path folder_;
  std::counting_semaphore<> freeJobs_;
  std::map<std::string, Build> builds_;  ///< By a hash of the text and the flags.
};

}  // namespace lw
