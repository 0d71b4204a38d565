#pragma once

#include <optional>
#include <string>

#include "driver/compiler_call.h"

// What the user's machine must have. Each answer is one line that says what to install.

namespace lw {

/// If the program is gcc or Clang by its name, and cannot be found.
std::optional<std::string> missingCompiler(const std::string& program);

/// If the call's compiler links a program without OpenMP, but none with it.
std::optional<std::string> missingOpenmp(const CompilerCall& call);

}  // namespace lw
