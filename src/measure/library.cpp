#include "measure/library.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "codegen/dispatch.h"
#include "codegen/survey.h"
#include "support/error.h"
#include "support/files.h"
#include "support/process.h"

namespace lw {
namespace {

constexpr std::string_view kRunEntry = R"(
#ifdef __cplusplus
#define LW_EXPORT extern "C" __attribute__((visibility("default")))
#else
#define LW_EXPORT __attribute__((visibility("default")))
#endif

LW_EXPORT int lw_run(lw_value *arg, int threads, double work) {{
  int (*volatile kernel)(lw_value *, int) = {};
  return kernel(arg, lw_worthwhile_threads(threads, work, {:e}));
}}
)";

constexpr std::string_view kSurveyEntry = R"(
LW_EXPORT long lw_probe(const lw_value *arg, double *work, const lw_range **ranges) {
  static lw_survey survey;
  lw_begin_survey(&survey, 2);
  survey.for_capture = 1;
  if (!lw_region_survey(arg, &survey) || !lw_disjoint(&survey)) return -1;
  *work = survey.work;
  *ranges = survey.ranges;
  return survey.count;
}

LW_EXPORT void lw_run_guard(const lw_value *arg, int threads) {
  lw_survey survey;
  volatile int passed;
  lw_begin_survey(&survey, threads);
  passed = lw_region_survey(arg, &survey) && lw_disjoint(&survey);
  lw_end_survey(&survey);
}
)";

/// These need support in the executable, or make no shared library.
bool suitsLibrary(std::string_view flag) {
  constexpr std::array kUnsuitable = {
      "-fsanitize", "-fprofile-arcs", "-fprofile-generate", "--coverage", "-pg", "-static",
      "-pie",       "-no-pie"};
  return std::ranges::none_of(kUnsuitable, [&](const char* bad) { return flag.starts_with(bad); });
}

void* symbolIn(void* handle, const char* name) {
  void* symbol = handle ? dlsym(handle, name) : nullptr;
  if (!symbol) throw InputError(fmt::format("cannot load a candidate: {}", dlerror()));
  return symbol;
}

}  // namespace

std::string librarySource(const KernelSource& kernel, const Model* model) {
  std::string code = kernel.code + fmt::format(kRunEntry, kKernelName, kernel.workPerThread);
  if (model) code += printSurvey(*model, "lw_region_survey") + std::string(kSurveyEntry);
  return printFilePrefix({code});
}

std::optional<std::string> buildLibrary(const std::string& source, const Toolchain& toolchain,
                                        const std::filesystem::path& path, double timeoutSeconds) {
  const bool isCxx = std::ranges::any_of(toolchain.flags, [](const std::string& flag) {
    return flag.starts_with("-std=") && flag.find("++") != std::string::npos;
  });
  const std::string sourcePath = path.string() + (isCxx ? ".cpp" : ".c");
  std::vector<std::string> words = toolchain.compiler;
  std::ranges::copy_if(toolchain.flags, std::back_inserter(words), suitsLibrary);
  if (toolchain.openmp &&
      std::ranges::none_of(words, [](const auto& word) { return word.starts_with("-fopenmp"); }))
    words.emplace_back("-fopenmp");
  words.insert(words.end(),
               {"-w", "-pipe", "-shared", "-fPIC", sourcePath, "-o", path.string(), "-lm"});
  try {
    writeFile(sourcePath, source);
    // A compiler that is killed leaves its temporary files where we will remove them.
    const Outcome outcome = run({words, {{"TMPDIR", path.parent_path()}}, true, timeoutSeconds});
    if (outcome.status != 0) return firstError(outcome);
  } catch (const InputError& error) {
    return error.what();
  }
  return std::nullopt;
}

Library::Library(const std::filesystem::path& path)
    : handle_(dlopen(path.c_str(), RTLD_NOW)),
      run_(reinterpret_cast<decltype(run_)>(symbolIn(handle_, "lw_run"))),
      guard_(reinterpret_cast<decltype(guard_)>(dlsym(handle_, "lw_run_guard"))) {}

bool Library::run(Value* slots, int threads, double work) const {
  return run_(slots, threads, work) != 0;
}

void Library::guard(const Value* slots, int threads) const { guard_(slots, threads); }

bool Library::survey(Capture& capture) const {
  using Probe = long (*)(const Value*, double*, const lw_range**);
  const auto probe = reinterpret_cast<Probe>(symbolIn(handle_, "lw_probe"));
  const lw_range* ranges = nullptr;
  const long count = probe(capture.slots.data(), &capture.work, &ranges);
  if (count >= 0) capture.ranges.assign(ranges, ranges + count);
  return count >= 0;
}

}  // namespace lw
