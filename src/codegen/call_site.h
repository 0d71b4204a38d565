#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ir/region.h"
#include "ir/team_loop.h"

namespace lw {

/// How the program calls one region.
struct Call {
  std::string name;  ///< That of its Dispatch.
  const Region& region;
  /// A C expression for each slot, which is an lvalue for a written scalar.
  std::vector<std::string> arguments;
  /// Unless it is empty or true, no argument is evaluated and the loops run as written.
  std::string precondition;
  std::string threads;  ///< How many to offer the kernel; empty leaves it to OpenMP.
  /// In a template, the call is compiled only where these constant expressions hold.
  std::vector<std::string> instanceTests;
};

/// Text to put around the loops as written, making one statement. It holds no newline.
struct CallSite {
  std::string before, after;
  std::string beforeHeader, afterHeader;  ///< Around the `for (...)` of a TeamLoop.
};

/// There is one call for each instantiation of a template, and otherwise just one.
CallSite printCallSite(const std::vector<Call>& calls, const std::optional<TeamLoop>& team);

}  // namespace lw
