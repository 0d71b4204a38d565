#include "driver/compile_commands.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "support/edited_file.h"
#include "support/error.h"

namespace lw {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMostMegabytes = 256;

/// A build with CC="loopwright gcc" lists us too.
Words withoutLauncher(Words words) {
  if (words.empty() || fs::path(words[0]).filename() != "loopwright") return words;
  return {std::find_if(words.begin() + 1, words.end(),
                       [](const std::string& word) { return !word.starts_with('-'); }),
          words.end()};
}

}  // namespace

std::vector<CompileCommand> readCompileCommands(const fs::path& where) {
  std::error_code absent;
  const fs::path file = fs::is_directory(where, absent) ? where / "compile_commands.json" : where;
  if (!fs::exists(file, absent))
    throw InputError(
        fmt::format("there is no {}; CMake writes one under -DCMAKE_EXPORT_COMPILE_COMMANDS=ON",
                    file.string()));
  std::vector<CompileCommand> commands;
  try {
    const auto entries =
        nlohmann::json::parse(readEditedFile(file, "a compilation database", kMostMegabytes));
    for (const nlohmann::json& entry : entries.get_ref<const nlohmann::json::array_t&>()) {
      const Words words = withoutLauncher(
          entry.contains("arguments") ? entry.at("arguments").get<Words>()
                                      : splitArguments(entry.at("command").get<std::string>()));
      const fs::path folder =
          fs::absolute(file).parent_path() / entry.at("directory").get<std::string>();
      if (words.empty()) continue;
      const WorkingFolder there(folder);  // For response files.
      commands.push_back({folder, parseCompilerCall(words)});
    }
  } catch (const nlohmann::json::exception& error) {
    throw InputError(
        fmt::format("{} is not a compilation database: {}", file.string(), error.what()));
  }
  return commands;
}

WorkingFolder::WorkingFolder(const fs::path& folder) : before_(fs::current_path()) {
  std::error_code error;
  fs::current_path(folder, error);
  if (error) throw InputError(fmt::format("cannot enter {}: {}", folder.string(), error.message()));
}

WorkingFolder::~WorkingFolder() {
  std::error_code gone;
  fs::current_path(before_, gone);
}

}  // namespace lw
