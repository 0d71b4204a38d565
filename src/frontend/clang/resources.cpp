#include "frontend/clang/resources.h"

#include <filesystem>

namespace lw {

const std::string& clangResources() {
  static const std::string kFolder = [] {
    namespace fs = std::filesystem;
    std::error_code absent;
    const fs::path prefix = fs::read_symlink("/proc/self/exe", absent).parent_path().parent_path();
    const fs::path own = prefix / "lib/loopwright/clang";
    return fs::is_directory(own, absent) ? own.string() : CLANG_RESOURCES;
  }();
  return kFolder;
}

}  // namespace lw
