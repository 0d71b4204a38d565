#include "driver/compiler_call.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <ranges>

#include "support/error.h"

namespace lw {
namespace {

namespace fs = std::filesystem;
using Form = CompilerOption::Form;
using Choices = std::initializer_list<std::string_view>;

bool isOneOf(std::string_view word, Choices choices) {
  return std::ranges::find(choices, word) != choices.end();
}

bool isCxxFile(const fs::path& path) {
  return isOneOf(path.extension().native(), {".cpp", ".cc", ".cxx", ".c++", ".cp", ".C", ".CPP"});
}

bool isSource(const fs::path& path, const std::string& language) {
  if (language.empty()) return path.extension() == ".c" || isCxxFile(path);
  return path != "-" && (language == "c" || language == "c++");
}

bool isOption(const std::string& word) { return word.size() > 1 && word[0] == '-'; }

/// How many of the first words run the compiler, through launchers like ourselves.
size_t compilerLength(const Words& command) {
  const auto isLauncher = [](const fs::path& word) {
    return isOneOf(word.filename().native(), {"ccache", "sccache", "distcc", "icecc"});
  };
  size_t length = 1;
  while (length < command.size() && isLauncher(command[length - 1]) && !isOption(command[length]))
    ++length;
  return length;
}

/// Reads the flag at `words[at]`, and leaves `at` on its last word.
Flag readFlag(const Words& words, size_t& at) {
  const CompilerOption option = findCompilerOption(words[at]);
  Flag flag{option, {words[at]}, words[at].substr(option.name.size())};
  const bool takesNext =
      option.form == Form::Value || (option.form == Form::Either && flag.value.empty());
  if (takesNext && at + 1 < words.size())
    flag.value = flag.words.emplace_back(words[++at]);
  else if (option.name.starts_with("--") && flag.value.starts_with('='))
    flag.value.erase(0, 1);
  return flag;
}

/// The flags in `-Wp,A,B`, as the compiler itself would take them.
std::vector<Flag> preprocessorFlags(std::string_view list) {
  Words words;
  for (const auto part : std::views::split(list, ',')) {
    words.emplace_back(part.begin(), part.end());
    if (isOneOf(words.back(), {"-MD", "-MMD"})) words.emplace_back("-MF");
  }
  std::vector<Flag> flags;
  flags.reserve(words.size());
  for (size_t at = 0; at < words.size(); ++at) flags.push_back(readFlag(words, at));
  return flags;
}

/// CMake gives Clang a precompiled header as `-Xclang -include-pch -Xclang FILE -Xclang -include
/// -Xclang HEADER`. That means what `-include HEADER` does, which our parser can follow.
void readPrecompiledHeaders(std::vector<Flag>& flags) {
  const auto passes = [&](size_t at, std::string_view word = "") {
    return flags[at].option.name == "-Xclang" && (word.empty() || flags[at].value == word);
  };
  for (size_t at = 0; at + 4 <= flags.size(); ++at) {
    if (!passes(at, "-include-pch") || !passes(at + 1) || !passes(at + 2, "-include") ||
        !passes(at + 3))
      continue;
    const std::string header = flags[at + 3].value;
    flags[at] = {findCompilerOption("-include"), {"-include", header}, header};
    flags.erase(flags.begin() + at + 1, flags.begin() + at + 4);
  }
}

Words defaultCompiler(const std::string& source) {
  return isCxxFile(source) ? wordsOfVariable("CXX", "g++") : wordsOfVariable("CC", "gcc");
}

}  // namespace

Words CompilerCall::wordsWith(CompilerOption::Effect effect) const {
  Words words;
  for (const Flag& flag : flags)
    if (flag.option.effects & effect) std::ranges::copy(flag.words, std::back_inserter(words));
  return words;
}

Words CompilerCall::valuesOf(Choices names) const {
  Words values;
  for (const Flag& flag : flags)
    if (isOneOf(flag.option.name, names)) values.push_back(flag.value);
  return values;
}

std::string_view CompilerCall::lastOf(Choices words) const {
  for (const Flag& flag : std::views::reverse(flags))
    if (isOneOf(flag.words[0], words)) return flag.words[0];
  return {};
}

std::optional<std::string> CompilerCall::output() const {
  const Words outputs = valuesOf({"-o", "--output"});
  return outputs.empty() ? std::nullopt : std::optional(outputs.back());
}

std::optional<std::string> CompilerCall::outputOf(const SourceFile& source) const {
  if (has("-fsyntax-only") || output() == "-") return std::nullopt;
  if (output() || has("-E")) return output();
  if (!has("-S") && !has("-c")) return "a.out";
  return fs::path(source.path).stem().string() + (has("-S") ? ".s" : ".o");
}

std::string CompilerCall::remapped(const std::string& path, std::string_view kind) const {
  std::string result = path;  // The last map that matches counts.
  for (const std::string& map : valuesOf({"-ffile-prefix-map=", kind}))
    if (const size_t equals = map.find('=');
        equals != std::string::npos && path.starts_with(map.substr(0, equals)))
      result = map.substr(equals + 1) + path.substr(equals);
  return result;
}

CompilerCall parseCompilerCall(const Words& command) {
  constexpr std::string_view kToPreprocessor = "-Wp,";
  const auto firstArgument = command.begin() + compilerLength(command);
  const Words given(firstArgument, command.end());
  CompilerCall call{Words(command.begin(), firstArgument), expandResponseFiles(given)};
  call.usedResponseFile = call.arguments != given;

  std::string language;
  std::vector<Flag> passedOn;  // Both compilers put these after all the others.
  for (size_t at = 0; at < call.arguments.size(); ++at) {
    const std::string& word = call.arguments[at];
    if (word.starts_with(kToPreprocessor)) {
      std::ranges::move(preprocessorFlags(word.substr(kToPreprocessor.size())),
                        std::back_inserter(passedOn));
    } else if (isOption(word)) {
      const Flag& flag = call.flags.emplace_back(readFlag(call.arguments, at));
      if (flag.option.name == "-x") language = flag.value == "none" ? "" : flag.value;
    } else if (isSource(word, language)) {
      call.sources.push_back({word, language, at});
    } else if (word.starts_with('@')) {
      call.flags.push_back(readFlag(call.arguments, at));
    }
  }
  std::ranges::move(passedOn, std::back_inserter(call.flags));
  readPrecompiledHeaders(call.flags);
  return call;
}

Words defaultCompilation(const std::string& source) {
  Words words = defaultCompiler(source);
  words.insert(words.end(), {"-O3", "-march=native", "-fopenmp"});
  std::ranges::move(wordsOfVariable(isCxxFile(source) ? "CXXFLAGS" : "CFLAGS"),
                    std::back_inserter(words));
  words.push_back(source);
  return words;
}

CompilerCall callForFile(const std::string& source, const Words& flags) {
  Words command = defaultCompilation(source);
  if (!flags.empty()) {
    command = isOption(flags[0]) || flags[0].starts_with('@') ? defaultCompiler(source) : Words();
    command.insert(command.end(), flags.begin(), flags.end());
    command.push_back(source);
  }
  CompilerCall call = parseCompilerCall(command);
  std::erase_if(call.sources,
                [&](const SourceFile& file) { return file.argument + 1 != call.arguments.size(); });
  if (call.sources.empty())
    throw UsageError(fmt::format(
        "{} is not named like a C or C++ source; give its language with `-- -x c`", source));
  return call;
}

Words wordsOfVariable(const char* name, std::string_view otherwise) {
  const char* setting = std::getenv(name);
  Words words = splitArguments(setting ? setting : "");
  return words.empty() ? splitArguments(otherwise) : words;
}

}  // namespace lw
