#include "driver/emit.h"

#include <fmt/core.h>

#include <algorithm>

#include "driver/commands.h"
#include "frontend/rewrite.h"
#include "support/files.h"

namespace lw {
namespace {

namespace fs = std::filesystem;

/// Keeps a text from ending the comment that it stands in, or from seeming to start another.
/// A backslash, or the trigraph for one, would join the next line to a star.
std::string inComment(std::string_view text) {
  std::string result;
  for (const char character : text) {
    const bool mayClose = character == '/' || character == '\\' || character == '?';
    if ((mayClose && result.ends_with('*')) || (character == '*' && result.ends_with('/')))
      result += ' ';
    result += character;
  }
  return result;
}

std::string banner(const Translation& translation) {
  const Toolchain& toolchain = translation.toolchain;
  std::string text = fmt::format(
      "Made by `loopwright emit` from {}, for target={} fp={}.\n"
      "It holds only under the macros and flags that it was made with: {} {}\n",
      translation.source.path, toolchain.target.name, toString(toolchain.fp),
      joinArguments(toolchain.compiler), joinArguments(toolchain.flags));
  for (size_t i = 0; i < translation.plans.size(); ++i)
    for (const PickedScript& picked : translation.plans[i].scripts)
      text += fmt::format("\nThe script for line {}, from {}:\n{}",
                          translation.source.regions[i].line, picked.origin,
                          picked.script.empty() ? "as written\n" : toString(picked.script));
  return fmt::format("/*\n{}*/\n\n", inComment(text));
}

/// The way from one file's folder to another's: empty, or ending in a slash.
std::string wayBetween(const fs::path& from, const fs::path& to) {
  const fs::path way =
      fs::proximate(fs::absolute(to).parent_path(), fs::absolute(from).parent_path());
  return way == "." ? "" : (way / "").string();
}

}  // namespace

std::string emittedSource(const Translation& translation, const std::string& output) {
  const MarkedSource& source = translation.source;
  const std::string way = wayBetween(output, source.path);
  if (!canBeIncluded(way) && std::ranges::any_of(source.includes, &Include::isBeside))
    throw InputError(fmt::format(
        "no #include can name the folder of {}; write the output beside that file", source.path));
  return rewriterOf(translation).sourceText(banner(translation) + prefixOf(translation), way);
}

int runEmit(const Options& options, const std::string& file, const std::string& output,
            const Words& flags) {
  std::error_code absent;
  if (fs::equivalent(file, output, absent))
    throw UsageError(fmt::format("the output would overwrite {}", file));
  const CompilerCall call = callForFile(file, flags);
  const Translation translation =
      translate(options, call, call.sources[0], /*rewritesHeaders=*/false);
  if (translation.source.parseError) throw InputError(*translation.source.parseError);
  printDiagnostics(translation, options.quiet);

  const std::string text = emittedSource(translation, output);
  if (output == "-")
    fmt::print("{}", text);
  else
    writeFile(output, text);
  return 0;
}

}  // namespace lw
