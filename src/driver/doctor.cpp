#include <fmt/core.h>

#include <filesystem>

#include "driver/commands.h"
#include "driver/probe.h"
#include "driver/requirements.h"
#include "driver/translation.h"
#include "driver/user_cache.h"
#include "frontend/clang/resources.h"
#include "measure/machine.h"
#include "support/files.h"
#include "support/process.h"
#include "support/terminal.h"

namespace lw {
namespace {

namespace fs = std::filesystem;

/// C and C++ alike. It exits with 0 if its product is right.
constexpr const char* kSample = R"(#include <stddef.h>
#include <stdlib.h>
enum { n = 200 };
static double a[n][n], b[n][n], c[n][n];
int main(void) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) a[i][j] = i, b[i][j] = j;
#pragma loopwright
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++) c[i][j] += a[i][k] * b[k][j];
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      if (c[i][j] != n * i * j) return EXIT_FAILURE;
}
)";

class Doctor {
 public:
  explicit Doctor(const Options& options) : options_(options) {}

  int examine(const Words& flags) {
    show(Tone::Good, "processor",
         fmt::format("{}, {} usable", processorName(), usableProcessors()));
    const std::optional<fs::path> cache = cacheFolder("");
    show(cache ? Tone::Good : Tone::Warning, "cache",
         cache ? cache->parent_path().string()
               : "none, so tuning cannot resume; set XDG_CACHE_HOME to a folder of your own");
    if (!fs::exists(clangResources() + "/include/stddef.h"))
      show(Tone::Error, "headers",
           fmt::format("{} lacks Clang's headers; install Loopwright again", clangResources()));
    examineCompiler("C", "sample.c", flags, Tone::Error);
    if (flags.empty()) examineCompiler("C++", "sample.cpp", flags, Tone::Warning);
    return hasFailed_;
  }

 private:
  void show(Tone tone, std::string_view subject, std::string_view finding) {
    hasFailed_ |= tone == Tone::Error;
    const char* verdict = tone == Tone::Good ? "ok  " : tone == Tone::Error ? "FAIL" : "note";
    fmt::print("{}  {:<10} {}\n", painted(verdict, tone, stdout), subject, finding);
  }

  void examineCompiler(std::string_view language, std::string_view name, const Words& flags,
                       Tone ifFaulty) {
    const fs::path source = folder_.path() / name;
    writeFile(source, kSample);
    try {
      const CompilerCall call = callForFile(source, flags);
      const Toolchain toolchain = probeCompiler(options_, call, call.sources[0]).toolchain;
      show(Tone::Good, language,
           fmt::format("{} is {}; target {}, arithmetic {}", call.compiler.back(),
                       toolchain.identity, toolchain.target.name, toString(toolchain.fp)));
      if (!toolchain.openmp)
        show(Tone::Warning, "OpenMP", "off, so regions use one thread; add -fopenmp");
      else if (const std::optional<std::string> missing = missingOpenmp(call))
        return show(ifFaulty, "OpenMP", *missing);
      trySample(call);
      show(Tone::Good, "trial",
           fmt::format("a marked loop was optimised {} OpenMP, and gave the right result",
                       toolchain.openmp ? "with" : "without"));
    } catch (const InputError& error) {
      show(ifFaulty, language, error.what());
    }
  }

  /// Throws InputError with what went wrong.
  void trySample(const CompilerCall& call) const {
    const Translation translation = translate(options_, call, call.sources[0]);
    if (translation.source.parseError) throw InputError(*translation.source.parseError);
    for (const RegionPlan& plan : translation.plans)
      if (plan.refusal)
        throw InputError(fmt::format("a marked loop is left as written: {}", plan.refusal->what()));

    const std::string program = folder_.path() / "sample";
    Words command = call.compiler;
    command.insert(command.end(), call.arguments.begin(), call.arguments.end());
    command.insert(command.end(), {"-o", program});
    if (runCompiler(options_, command) != 0) throw InputError("a marked loop does not build");
    if (const Outcome outcome = run({.words = {program}, .capture = true}); outcome.status != 0)
      throw InputError("a program with a marked loop " + describe(outcome));
  }

  const Options& options_;
  TemporaryFolder folder_;
  bool hasFailed_ = false;
};

}  // namespace

int runDoctor(const Options& options, const Words& flags) { return Doctor(options).examine(flags); }

}  // namespace lw
