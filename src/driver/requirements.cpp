#include "driver/requirements.h"

#include <fmt/core.h>

#include <filesystem>

#include "support/error.h"
#include "support/files.h"
#include "support/process.h"

namespace lw {
namespace {

/// Debian's package for a compiler of that name; empty for other programs.
std::string packageOf(std::string name) {
  if (name == "cc") return "gcc";
  if (name == "c++") return "g++";
  if (name.starts_with("clang++")) return name.erase(5, 2);
  for (const char* family : {"gcc", "g++", "clang"})
    if (name == family || name.starts_with(family + std::string("-"))) return name;
  return "";
}

}  // namespace

std::optional<std::string> missingCompiler(const std::string& program) {
  const std::string package = packageOf(program);
  if (package.empty()) return std::nullopt;
  try {
    run({.words = {program, "--version"}, .capture = true});
    return std::nullopt;
  } catch (const InputError&) {
    return fmt::format("there is no {}; install it, on Debian with `apt install {}`", program,
                       package);
  }
}

std::optional<std::string> missingOpenmp(const CompilerCall& call) {
  const TemporaryFolder folder;
  const std::filesystem::path source = folder.path() / "threads.c";
  writeFile(source, R"(
#ifdef _OPENMP
#include <omp.h>
int main(void) { return omp_get_max_threads() < 1; }
#else
int main(void) { return 0; }
#endif
)");
  const auto compile = [&](const Words& flags) {
    Words words = call.compiler;
    for (const Words& more : {call.wordsWith(CompilerOption::Probe), flags, Words{source}})
      words.insert(words.end(), more.begin(), more.end());
    return run({.words = words, .capture = true});
  };
  const std::string program = folder.path() / "threads";
  if (compile({"-fopenmp", "-o", program}).status == 0 ||
      compile({"-fno-openmp", "-o", program}).status != 0)
    return std::nullopt;
  const std::string macros = compile({"-fno-openmp", "-E", "-dM"}).output;
  const auto versionIn = [&](std::string_view macro) {
    const size_t at = macros.find(macro);
    return at == std::string::npos ? 0 : std::atoi(macros.c_str() + at + macro.size());
  };
  const int clang = versionIn("#define __clang_major__ ");
  return fmt::format("{} has no OpenMP runtime; install it, on Debian with `apt install {}`",
                     call.compiler.back(),
                     clang ? fmt::format("libomp-{}-dev", clang)
                           : fmt::format("libgcc-{}-dev", versionIn("#define __GNUC__ ")));
}

}  // namespace lw
