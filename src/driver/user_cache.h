#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "support/file_handle.h"
#include "support/files.h"

namespace lw {

/// A folder of that name in the user's cache, created if need be; none if it cannot be.
std::optional<std::filesystem::path> cacheFolder(const std::filesystem::path& name);

/// A folder that goes away with the object, and has the same path whenever it is made for the same
/// `purpose`: a compiler cache takes the paths of its inputs for part of the input. If that path
/// is in use or out of reach, any other is taken.
class RepeatableFolder {
 public:
  explicit RepeatableFolder(const std::string& purpose);
  ~RepeatableFolder();
  RepeatableFolder(const RepeatableFolder&) = delete;
  RepeatableFolder& operator=(const RepeatableFolder&) = delete;

  const std::filesystem::path& path() const { return path_; }

 private:
  bool claim(const std::filesystem::path& folder);

  std::filesystem::path path_;
  FileHandle lock_;
  std::optional<TemporaryFolder> substitute_;
};

}  // namespace lw
