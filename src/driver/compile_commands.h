#pragma once

#include <filesystem>
#include <vector>

#include "driver/compiler_call.h"

namespace lw {

/// A call of the compiler, and the folder that its paths start from.
struct CompileCommand {
  std::filesystem::path folder;
  CompilerCall call;
};

/// The entries of compile_commands.json, given that file or its folder. Throws InputError.
std::vector<CompileCommand> readCompileCommands(const std::filesystem::path& where);

/// Makes a folder the process's current one for a while. Throws InputError.
class WorkingFolder {
 public:
  explicit WorkingFolder(const std::filesystem::path& folder);
  WorkingFolder(const WorkingFolder&) = delete;
  WorkingFolder& operator=(const WorkingFolder&) = delete;
  ~WorkingFolder();

 private:
  std::filesystem::path before_;
};

}  // namespace lw
