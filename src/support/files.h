#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace lw {

/// These throw InputError, naming the file and the system's reason.
std::string readFile(const std::filesystem::path& path);
void writeFile(const std::filesystem::path& path, std::string_view text);

/// Readers see the old contents or the new, never a part, even if the machine stops.
void replaceFile(const std::filesystem::path& path, std::string_view text);

/// A private folder that goes away with the object.
class TemporaryFolder {
 public:
  /// By default it lies in $TMPDIR.
  explicit TemporaryFolder(const std::filesystem::path& parent);
  TemporaryFolder() : TemporaryFolder(std::filesystem::path()) {}
  ~TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace lw
