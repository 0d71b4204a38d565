#include "support/edited_file.h"

#include <fmt/core.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <fstream>

#include "support/error.h"
#include "support/text.h"

namespace lw {

std::string readEditedFile(const std::filesystem::path& path, std::string_view kind,
                           size_t mostMegabytes) {
  std::ifstream file(path, std::ios::binary);
  std::string text;
  // A pipe or a device does not tell its size.
  for (std::array<char, 1 << 16> buffer; file.read(buffer.data(), buffer.size()).gcount() > 0;) {
    if (text.size() + file.gcount() > mostMegabytes << 20)
      throw InputError(fmt::format("{}: the file is larger than {} MB, the limit for {}",
                                   path.string(), mostMegabytes, kind));
    text.append(buffer.data(), file.gcount());
  }
  if (!file.eof())
    throw InputError(fmt::format("cannot read {}: {}", path.string(), std::strerror(errno)));
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF"))
    throw InputError(fmt::format("{}:1: the file is UTF-16; save it as UTF-8", path.string()));
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  return text;
}

}  // namespace lw
