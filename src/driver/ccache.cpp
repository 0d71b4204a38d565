#include "driver/ccache.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <ranges>

namespace lw {
namespace {

namespace fs = std::filesystem;

/// The name of the file that a command's first word runs, past any links.
std::string realNameOf(const std::string& word) {
  std::error_code absent;
  if (word.find('/') != std::string::npos) return fs::canonical(word, absent).filename();
  const char* setting = std::getenv("PATH");
  for (const auto part : std::views::split(std::string_view(setting ? setting : ""), ':')) {
    const fs::path file = fs::path(part.begin(), part.end()) / word;
    if (access(file.c_str(), X_OK) == 0) return fs::canonical(file, absent).filename();
  }
  return word;
}

}  // namespace

bool usesCompilerCache(const CompilerCall& call) {
  return std::ranges::any_of(
      call.compiler, [](const std::string& word) { return realNameOf(word).ends_with("ccache"); });
}

bool isAwaitedByCcache() { return realNameOf(fmt::format("/proc/{}/exe", getppid())) == "ccache"; }

int declineCaching(const CompilerCall& call) {
  if (call.has("-E")) return 1;
  for (const SourceFile& source : call.sources) {
    // An earlier build's object would pass for the result.
    const std::optional<fs::path> output = call.outputOf(source);
    std::error_code absent;
    if (output && fs::is_regular_file(*output, absent)) fs::remove(*output);
  }
  return 0;
}

}  // namespace lw
