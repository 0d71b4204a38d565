#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "driver/compiler_options.h"
#include "driver/response_files.h"

namespace lw {

/// One use of an option.
struct Flag {
  CompilerOption option;
  Words words;
  std::string value;  ///< All that follows the option's name.
};

/// A C or C++ file on a command line.
struct SourceFile {
  std::string path;
  std::string language;  ///< As -x gave it; empty if the compiler goes by the extension.
  size_t argument = 0;   ///< Its place among the call's arguments.
};

/// A command line of gcc or Clang, taken apart.
struct CompilerCall {
  Words compiler;   ///< The words that run it, such as {"ccache", "gcc"}.
  Words arguments;  ///< With response files expanded.
  bool usedResponseFile = false;
  std::vector<Flag> flags;
  std::vector<SourceFile> sources;

  /// The words of the flags that have an effect, in order.
  Words wordsWith(CompilerOption::Effect effect) const;
  /// The values of the options with one of these names, in order.
  Words valuesOf(std::initializer_list<std::string_view> names) const;
  /// Whichever of these words comes last among the flags; empty if none is there.
  std::string_view lastOf(std::initializer_list<std::string_view> words) const;

  bool has(std::string_view word) const { return !lastOf({word}).empty(); }
  std::optional<std::string> output() const;
  /// The file that the source's code ends up in, if any.
  std::optional<std::string> outputOf(const SourceFile& source) const;
  /// A path after -ffile-prefix-map and the maps of one kind, such as "-fdebug-prefix-map=".
  std::string remapped(const std::string& path, std::string_view kind) const;
};

/// `command` is not empty. What is wrong with it is left for the compiler to say.
CompilerCall parseCompilerCall(const Words& command);

/// The call that builds a file for which the user gave no flags: the compiler, flags for this
/// machine, and the user's $CFLAGS or $CXXFLAGS.
Words defaultCompilation(const std::string& source);

/// The call meant by `FILE -- FLAGS`. Throws UsageError if the file is neither C nor C++.
CompilerCall callForFile(const std::string& source, const Words& flags);

/// The words in an environment variable, or in `otherwise` if it is unset or empty.
Words wordsOfVariable(const char* name, std::string_view otherwise = "");

}  // namespace lw
