#pragma once

#include <filesystem>

#include "driver/compiler_call.h"
#include "support/file_handle.h"

namespace lw {

/// Whether the compiler writes the path of its input, or a hash of it, where -ffile-prefix-map does
/// not reach. Clang also keys the profile of a static function by it.
bool recordsInputPath(const CompilerCall& call);

/// A way into a folder that is spelled the same in every build, wherever the folder lies. It leads
/// through a descriptor that the compiler inherits.
class SteadyPath {
 public:
  SteadyPath(const std::filesystem::path& folder, const CompilerCall& call);

  /// The folder's own path if the compiler cannot follow that way, as behind a wrapper that closes
  /// descriptors.
  const std::filesystem::path& path() const { return path_; }

 private:
  FileHandle descriptor_;
  std::filesystem::path path_;
};

}  // namespace lw
