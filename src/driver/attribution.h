#pragma once

#include <string>
#include <string_view>

#include "driver/translation.h"

namespace lw {

/// Generated code with `#line` directives that give each region's code the line of its marker, and
/// the runtime that they share the source's first line. So a debugger or a profiler has a file to
/// show, and the right loop.
std::string attributed(std::string_view code, const Translation& translation);

}  // namespace lw
