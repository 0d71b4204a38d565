#include "driver/probe.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <sstream>

#include "driver/requirements.h"
#include "support/files.h"
#include "support/process.h"

namespace lw {
namespace {

namespace fs = std::filesystem;

/// gcc's answers to these differ from Clang's. `__has_builtin(x)` is parsed as `lw__has_builtin_x`,
/// which is a macro once gcc has been asked.
constexpr std::array kQuestions = {"__has_attribute", "__has_builtin"};

/// What `COMPILER -E -dM -v` says of a file.
struct Answer {
  std::map<std::string, std::string> macros;  ///< As Dialect::predefined.
  Words systemFolders;
  std::string triple;
  Words flags;  ///< All that reached the compiler, with those of a wrapper or a configuration file.

  bool defines(const std::string& name) const { return macros.contains(name); }
  /// 0 if the macro is not defined.
  long valueOf(const std::string& name) const {
    return defines(name) ? std::strtol(macros.at(name).c_str(), nullptr, 10) : 0;
  }
};

void append(Words& words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
}

void readMacros(const std::string& text, Answer& answer) {
  constexpr std::string_view kDefine = "#define ";
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with(kDefine)) continue;
    line.erase(0, kDefine.size());
    const size_t end = std::min(line.find_first_of(" ("), line.size());
    answer.macros[line.substr(0, end)] = line.substr(end);
  }
}

void readConfiguration(const std::string& text, Answer& answer) {
  constexpr std::string_view kTarget = "Target: ", kGccFlags = "COLLECT_GCC_OPTIONS=";
  std::istringstream lines(text);
  bool inFolders = false;
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with(kTarget)) answer.triple = line.substr(kTarget.size());
    if (line.starts_with(kGccFlags)) answer.flags = splitArguments(line.substr(kGccFlags.size()));
    if (line.starts_with(" \"") && line.find("\" -cc1 ") != std::string::npos)
      answer.flags = splitArguments(line);
    if (inFolders && line.starts_with(' '))
      answer.systemFolders.push_back(line.substr(1));
    else
      inFolders = line.starts_with("#include <...>");
  }
}

Answer ask(const CompilerCall& call, const SourceFile& source, const Words& fpFlags,
           const std::string& text = "") {
  // A real file, since only the compiler knows whether it takes `.c` for C++, as g++ does.
  const TemporaryFolder folder;
  const fs::path file = folder.path() / ("probe" + fs::path(source.path).extension().string());
  writeFile(file, text);

  Words words = call.compiler;
  append(words, call.wordsWith(CompilerOption::Probe));
  append(words, fpFlags);
  if (!source.language.empty()) append(words, {"-x", source.language});
  append(words, {"-w", "-E", "-dM", "-v", file});
  Outcome outcome;
  try {
    outcome = run({words, {{"LC_ALL", "C"}}, true});
  } catch (const InputError& error) {
    throw InputError(missingCompiler(words[0]).value_or(error.what()));
  }

  Answer answer;
  readMacros(outcome.output, answer);
  readConfiguration(outcome.errors, answer);
  if (outcome.status != 0)
    throw ProbeError(fmt::format("{} does not accept these flags: {}", call.compiler.back(),
                                 firstError(outcome)));
  if (!answer.defines("__GNUC__") && !answer.defines("__clang__"))
    throw ProbeError(fmt::format("{} is neither gcc nor Clang", call.compiler.back()));
  return answer;
}

/// The call as the compiler took it. Its other flags show in the macros and the header folders.
CompilerCall withHiddenFlags(CompilerCall call, const Answer& answer) {
  for (const std::string& word : answer.flags)
    if (word.starts_with("-f") || word.starts_with("-m"))
      call.flags.push_back({findCompilerOption(word), {word}});
  return call;
}

/// The two compilers differ in their default standard, so the parser is always told.
std::string standardOf(const Answer& answer) {
  using Years = std::map<long, const char*>;
  static const Years kC = {
      {0, "89"}, {199901, "99"}, {201112, "11"}, {201710, "17"}, {201711, "2x"}};
  static const Years kCxx = {{0, "++98"},      {201103, "++11"}, {201402, "++14"},
                             {201703, "++17"}, {201704, "++20"}, {202003, "++2b"}};
  const long cxx = answer.valueOf("__cplusplus");
  const auto next =
      cxx ? kCxx.upper_bound(cxx) : kC.upper_bound(answer.valueOf("__STDC_VERSION__"));
  return fmt::format("-std={}{}", answer.defines("__STRICT_ANSI__") ? "c" : "gnu",
                     std::prev(next)->second);
}

std::optional<std::string> whyUnsupported(const CompilerCall& call, const Answer& answer) {
  if (const Words flags = call.wordsWith(CompilerOption::Unsupported); !flags.empty())
    return fmt::format("the flag {} is not supported", flags[0]);
  if (!answer.defines("__linux__") || !answer.defines("__LP64__") ||
      !answer.valueOf("__STDC_HOSTED__"))
    return "only hosted programs for 64-bit Linux are supported";
  if (!answer.defines("__cplusplus") && answer.valueOf("__STDC_VERSION__") < 199901)
    return "the code for it needs C99 or later";
  // 16 says only that _Float16 is evaluated as such.
  if (const long method = answer.valueOf("__FLT_EVAL_METHOD__"); method != 0 && method != 16)
    return "these flags evaluate floating-point expressions with excess precision";
  return std::nullopt;
}

Dialect dialectOf(const CompilerCall& call, const Answer& answer) {
  Dialect dialect{
      .flags = {answer.defines("__cplusplus") ? "-xc++" : "-xc", standardOf(answer),
                answer.defines("__CHAR_UNSIGNED__") ? "-funsigned-char" : "-fsigned-char"},
      .systemFolders = answer.systemFolders,
      .predefined = answer.macros,
      .openmp = answer.defines("_OPENMP") ||
                call.lastOf({"-fopenmp-simd", "-fno-openmp-simd"}) == "-fopenmp-simd",
      .simdOnly = !answer.defines("_OPENMP"),
      .signedWraps = call.has("-fwrapv") || call.has("-fno-strict-overflow"),
      .mathErrno = !answer.defines("__NO_MATH_ERRNO__"),
      .refusal = whyUnsupported(call, answer)};
  if (!answer.defines("__clang__") && answer.valueOf("__GNUC__") >= 10)
    for (const char* question : kQuestions)
      dialect.predefined[question] = fmt::format("(name) lw{}_##name", question);
  if (!answer.triple.empty()) dialect.flags.push_back("--target=" + answer.triple);
  append(dialect.flags, call.wordsWith(CompilerOption::Parser));
  return dialect;
}

std::string targetOf(const Answer& answer) {
  if (answer.defines("__AVX512F__")) return "avx512";
  if (answer.defines("__AVX2__") && answer.defines("__FMA__")) return "avx2";
  if (answer.defines("__AVX__")) return "avx";
  if (answer.defines("__SSE2__")) return "sse2";
  // GNU vectors reach SVE's registers only if the flags fix their length.
  if (answer.valueOf("__ARM_FEATURE_SVE_BITS") >= 256) return "sve";
  if (answer.defines("__riscv_v")) return "rvv";
  return answer.defines("__ARM_NEON") ? "neon" : "generic";
}

FpMode fpModeOf(const CompilerCall& call, const Answer& answer) {
  if (answer.defines("__FAST_MATH__")) return FpMode::Fast;
  const std::string_view contraction =
      call.lastOf({"-ffp-contract=off", "-ffp-contract=on", "-ffp-contract=fast"});
  return contraction == "-ffp-contract=off" ? FpMode::Strict : FpMode::Reorder;
}

Toolchain toolchainOf(const Options& options, const CompilerCall& call, const Answer& answer) {
  Toolchain toolchain{.compiler = call.compiler,
                      .flags = call.wordsWith(CompilerOption::Code),
                      .identity = answer.defines("__clang__")
                                      ? fmt::format("clang-{}", answer.valueOf("__clang_major__"))
                                      : fmt::format("gcc-{}", answer.valueOf("__GNUC__")),
                      .target = Target::named(options.target.value_or(targetOf(answer))),
                      .fp = options.fp.value_or(fpModeOf(withHiddenFlags(call, answer), answer)),
                      .openmp = answer.defines("_OPENMP"),
                      .isOneOfSeveral = !options.narrowerTargets.empty()};
  if (toolchain.isOneOfSeveral && !answer.defines("__x86_64__"))
    throw UsageError("--target takes a list only with a compiler for x86-64");
  append(toolchain.flags, flagsForFpMode(options, call));
  // `tune` may run in another folder.
  for (std::string& word : toolchain.compiler)
    if (word.find('/') != std::string::npos) word = fs::absolute(word);
  return toolchain;
}

}  // namespace

Words flagsForFpMode(const Options& options, const CompilerCall& call) {
  if (!options.fp || options.fp == FpMode::Fast) return {};
  Words flags;
  if (!call.lastOf({"-Ofast", "-ffast-math", "-ffp-model=fast", "-funsafe-math-optimizations",
                    "-fassociative-math", "-freciprocal-math", "-ffinite-math-only",
                    "-fno-signed-zeros", "-ffp-model=aggressive", "-fapprox-func",
                    "-fno-honor-nans", "-fno-honor-infinities"})
           .empty())
    flags.emplace_back("-fno-fast-math");
  if (options.fp == FpMode::Strict) flags.emplace_back("-ffp-contract=off");
  return flags;
}

bool answerQuestions(const CompilerCall& call, const SourceFile& source,
                     const std::set<std::string>& names, Dialect& dialect) {
  std::string text;
  std::vector<std::string> asked;
  for (const std::string& name : names) {
    for (const char* question : kQuestions) {
      const std::string prefix = fmt::format("lw{}_", question);
      if (!name.starts_with(prefix) || name == prefix || dialect.predefined.contains(name))
        continue;
      text += fmt::format("#if {}({})\n#define {} 1\n#endif\n", question,
                          name.substr(prefix.size()), name);
      asked.push_back(name);
    }
  }
  if (asked.empty()) return false;
  const Answer answer = ask(call, source, {}, text);
  for (const std::string& name : asked)
    dialect.predefined[name] = answer.defines(name) ? " 1" : " 0";
  return true;
}

Compilation probeCompiler(const Options& options, const CompilerCall& call,
                          const SourceFile& source) {
  const Answer answer = ask(call, source, flagsForFpMode(options, call));
  return {dialectOf(withHiddenFlags(call, answer), answer), toolchainOf(options, call, answer)};
}

}  // namespace lw
