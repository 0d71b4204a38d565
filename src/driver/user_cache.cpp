#include "driver/user_cache.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>

#include "support/hash.h"

namespace lw {
namespace {

namespace fs = std::filesystem;

fs::path folderInVariable(const char* name) {
  const char* setting = std::getenv(name);
  return setting && *setting == '/' ? setting : "";
}

/// Whether it can stand in any flag, directive or rule of make as it is.
bool isPlain(const fs::path& path) {
  return std::ranges::all_of(path.native(), [](unsigned char c) {
    return std::isalnum(c) ||
           std::string_view("/._-").find(static_cast<char>(c)) != std::string_view::npos;
  });
}

/// Makes sure that nobody else can look into the folder, or has put something there.
bool makePrivate(const fs::path& folder) {
  std::error_code failure;
  fs::create_directories(folder.parent_path(), failure);
  mkdir(folder.c_str(), S_IRWXU);
  struct stat status = {};
  if (stat(folder.c_str(), &status) != 0 || !S_ISDIR(status.st_mode) || status.st_uid != geteuid())
    return false;
  return (status.st_mode & (S_IRWXG | S_IRWXO)) == 0 || chmod(folder.c_str(), S_IRWXU) == 0;
}

}  // namespace

std::optional<fs::path> cacheFolder(const fs::path& name) {
  fs::path root = folderInVariable("XDG_CACHE_HOME");
  if (root.empty()) root = folderInVariable("HOME") / ".cache";
  if (root.is_relative() || !makePrivate(root / "loopwright")) return std::nullopt;
  const fs::path folder = (root / "loopwright" / name).lexically_normal();
  std::error_code failure;
  fs::create_directories(folder, failure);
  return failure ? std::nullopt : std::optional(folder);
}

RepeatableFolder::RepeatableFolder(const std::string& purpose) {
  const std::optional<fs::path> parent = cacheFolder("sources");
  if (parent && isPlain(*parent)) path_ = *parent / stableHash(purpose);
  if (path_.empty() || !claim(path_)) path_ = substitute_.emplace().path();
}

RepeatableFolder::~RepeatableFolder() {
  std::error_code ignored;
  if (!substitute_) fs::remove_all(path_, ignored);
}

/// A lock ends with its process, so a build that was killed does not keep the path for ever.
bool RepeatableFolder::claim(const fs::path& folder) {
  mkdir(folder.c_str(), S_IRWXU);
  lock_ = FileHandle(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  struct stat status = {};
  // The last holder may have removed the folder between our opening and our locking it.
  if (flock(lock_.get(), LOCK_EX | LOCK_NB) != 0 || fstat(lock_.get(), &status) != 0 ||
      status.st_nlink == 0 || status.st_uid != geteuid())
    return false;
  std::error_code failure;
  for (const fs::directory_entry& leftOver : fs::directory_iterator(folder, failure))
    fs::remove_all(leftOver, failure);
  return fs::is_empty(folder, failure) && !failure;
}

}  // namespace lw
