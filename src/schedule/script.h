#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "support/error.h"

namespace lw {

/// One use of a primitive, such as `tile S1 i 96 6`; see docs/scripts.md.
struct Step {
  std::string primitive;
  std::vector<std::string> arguments;

  auto operator<=>(const Step&) const = default;
};

/// The only way to change a nest. The empty script stands for the loops as written.
using Script = std::vector<Step>;

/// A script that is malformed, does not fit its nest, or would change a result.
struct ScriptError : InputError {
  using InputError::InputError;
};

/// One step a line; `#` starts a comment. What the steps mean is checked when they are applied.
Script parseScript(std::string_view text);

std::string toString(const Step& step);
/// Each line ends in a newline.
std::string toString(const Script& script);

}  // namespace lw
