#include "driver/steady_path.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "support/files.h"
#include "support/process.h"

namespace lw {

bool recordsInputPath(const CompilerCall& call) {
  constexpr std::array kStarts = {"-flto",           "-fsanitize=",  "-fprofile-", "-fcs-profile-",
                                  "-fembed-bitcode", "-emit-llvm",   "-frecord-",  "-grecord-",
                                  "-funique-",       "-gsplit-dwarf"};
  return std::ranges::any_of(call.flags, [&](const Flag& flag) {
    return std::ranges::any_of(kStarts,
                               [&](const char* start) { return flag.words[0].starts_with(start); });
  });
}

SteadyPath::SteadyPath(const std::filesystem::path& folder, const CompilerCall& call)
    : path_(folder) {
  constexpr int kDescriptor = 231;  // Above those that make and shells hand down.
  const FileHandle opened(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  descriptor_ = FileHandle(fcntl(opened.get(), F_DUPFD, kDescriptor));
  const std::filesystem::path steady = fmt::format("/proc/self/fd/{}", descriptor_.get());
  writeFile(folder / "probe.c", "");
  Words probe = call.compiler;
  probe.insert(probe.end(), {"-E", steady / "probe.c"});
  if (run({.words = probe, .capture = true}).status == 0) path_ = steady;
}

}  // namespace lw
