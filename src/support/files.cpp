#include "support/files.h"

#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>

#include "support/error.h"

namespace lw {
namespace {

namespace fs = std::filesystem;
using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

InputError systemError(std::string_view verb, const fs::path& path) {
  return InputError(fmt::format("cannot {} {}: {}", verb, path.string(), std::strerror(errno)));
}

bool write(const fs::path& path, std::string_view text, bool durably) {
  const File file(std::fopen(path.c_str(), "wbe"), std::fclose);
  return file && std::fwrite(text.data(), 1, text.size(), file.get()) == text.size() &&
         std::fflush(file.get()) == 0 && (!durably || fsync(fileno(file.get())) == 0);
}

}  // namespace

std::string readFile(const fs::path& path) {
  const File file(std::fopen(path.c_str(), "rbe"), std::fclose);
  if (!file) throw systemError("read", path);
  std::string text;
  std::error_code unknown;
  if (const uintmax_t size = fs::file_size(path, unknown); !unknown) text.reserve(size);
  std::array<char, 1 << 16> buffer;
  while (const size_t count = std::fread(buffer.data(), 1, buffer.size(), file.get()))
    text.append(buffer.data(), count);
  if (std::ferror(file.get())) throw systemError("read", path);
  return text;
}

void writeFile(const fs::path& path, std::string_view text) {
  if (!write(path, text, false)) throw systemError("write", path);
}

void replaceFile(const fs::path& path, std::string_view text) {
  const fs::path real = fs::weakly_canonical(path);  // Keeps a symbolic link a link.
  const fs::path draft = fmt::format("{}.{}.tmp", real.string(), getpid());
  if (write(draft, text, true)) {
    std::error_code absent;
    const fs::file_status old = fs::status(real, absent);
    if (!absent) fs::permissions(draft, old.permissions(), absent);
    if (std::rename(draft.c_str(), real.c_str()) == 0) return;
  }
  const int cause = errno;
  std::remove(draft.c_str());
  errno = cause;
  throw systemError("write", path);
}

TemporaryFolder::TemporaryFolder(const fs::path& parent) {
  const char* setting = std::getenv("TMPDIR");
  // Copies of headers go there, and an #include cannot spell these characters.
  const bool isUsable = setting && *setting && !std::strpbrk(setting, "\"\n\r");
  const fs::path usual = isUsable ? setting : "/tmp";
  std::string name = fs::absolute(parent.empty() ? usual : parent) / "loopwright-XXXXXX";
  if (!mkdtemp(name.data())) throw systemError("create", name);
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace lw
