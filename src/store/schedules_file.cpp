#include "store/schedules_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstring>

#include "store/schedules_text.h"
#include "support/edited_file.h"
#include "support/file_handle.h"
#include "support/files.h"

namespace lw {
namespace {

namespace fs = std::filesystem;

bool isAbsent(const fs::path& path) {
  std::error_code ignored;
  return fs::status(path, ignored).type() == fs::file_type::not_found;
}

std::string textOf(const fs::path& path) {
  constexpr size_t kMostMegabytes = 16;
  return isAbsent(path) ? "" : readEditedFile(path, "a schedules file", kMostMegabytes);
}

SchedulesText load(const fs::path& path) { return {textOf(path), path.string()}; }

fs::path folderOf(const fs::path& path) {
  return fs::weakly_canonical(fs::absolute(path)).parent_path();
}

/// Keeps other writers out, on any host. The lock cannot be on the schedules file, which is
/// replaced, so it is on one beside it that exists only meanwhile. Where a file system has no
/// locks, the replacement is still atomic.
class WriterLock {
 public:
  explicit WriterLock(const fs::path& schedules)
      : path_(fs::weakly_canonical(schedules).string() + ".lock") {
    struct stat held = {}, named = {};
    do {
      file_ = FileHandle(open(path_.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666));
      struct flock whole = {.l_type = F_WRLCK};
      while (fcntl(file_.get(), F_OFD_SETLKW, &whole) != 0)
        if (errno != EINTR) return;
      fstat(file_.get(), &held);
      // The last holder has removed the file if we had to wait for it.
    } while (stat(path_.c_str(), &named) != 0 || named.st_ino != held.st_ino);
  }
  ~WriterLock() {
    if (file_.isOpen()) unlink(path_.c_str());
  }
  WriterLock(const WriterLock&) = delete;
  WriterLock& operator=(const WriterLock&) = delete;

 private:
  std::string path_;
  FileHandle file_;
};

}  // namespace

EntryKey keyFor(const std::string& form, const Toolchain& toolchain, int threads, int sizeClass) {
  return {form, toolchain.target.name, toolchain.identity, toolchain.fp, threads, sizeClass};
}

std::string toString(const EntryKey& key) {
  return fmt::format("region {} target={} compiler={} fp={} threads={} size={}", key.form,
                     key.target, key.compiler, toString(key.fp), key.threads, key.sizeClass);
}

std::vector<Entry> readSchedules(const fs::path& path) { return load(path).entries(); }

UsableSchedules readUsableSchedules(const fs::path& path) {
  UsableSchedules usable;
  const std::string text = withoutConflicts(textOf(path), usable.conflicts);
  usable.entries = SchedulesText(text, path.string()).entries();
  return usable;
}

std::vector<Entry> entriesFor(const std::vector<Entry>& entries, const std::string& form,
                              const Toolchain& toolchain) {
  std::vector<Entry> matching;
  for (const Entry& entry : entries)
    if (entry.key.form == form &&
        entry.key == keyFor(form, toolchain, entry.key.threads, entry.key.sizeClass))
      matching.push_back(entry);
  return matching;
}

std::optional<fs::path> findSchedulesFile(const fs::path& source) {
  for (fs::path folder = fs::absolute(source).lexically_normal(); folder.has_relative_path();) {
    folder = folder.parent_path();
    std::error_code unreachable;
    if (fs::exists(folder / kSchedulesFileName, unreachable)) return folder / kSchedulesFileName;
  }
  return std::nullopt;
}

void checkUpdatable(const fs::path& path) {
  load(path);
  if (!isAbsent(path) && !fs::is_regular_file(path))
    throw InputError(fmt::format("cannot write {}: not a regular file", path.string()));
  if (access(folderOf(path).c_str(), W_OK) != 0)
    throw InputError(fmt::format("cannot write {}: {}", path.string(), std::strerror(errno)));
}

void updateSchedules(const fs::path& path, const Entry& entry) {
  checkUpdatable(path);
  const WriterLock lock(path);
  SchedulesText text = load(path);
  text.set(entry);
  replaceFile(path, text.print());
}

}  // namespace lw
