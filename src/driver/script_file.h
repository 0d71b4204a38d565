#pragma once

#include <string>
#include <vector>

#include "driver/loop_input.h"

// The scripts for all the parts of a file, as `recover` prints them and `apply` reads them.

namespace lw {

enum class ScriptFormat { Script, Json, Clay, Mlir, Halide, Tvm };

/// Reads a script or its JSON. In a script, `region 2` starts the steps for the second part. A
/// part's script has an empty step in the place of each other line, so that steps keep their
/// numbers.
std::vector<Script> readScripts(const std::string& path, const LoopInput& input);

/// Throws ScriptError if a script does not fit, or the format cannot express it.
std::string printScripts(LoopInput& input, const std::vector<Script>& scripts, ScriptFormat format);

}  // namespace lw
