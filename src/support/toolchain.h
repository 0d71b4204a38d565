#pragma once

#include <string>
#include <vector>

#include "support/target.h"

namespace lw {

/// How the user compiles a region: enough to build a candidate exactly as it would be shipped.
struct Toolchain {
  std::vector<std::string> compiler;  ///< The words that run it, such as {"ccache", "gcc"}.
  std::vector<std::string> flags;     ///< Those of the user's flags that shape machine code.
  std::string identity;               ///< Family and major version, such as "gcc-12".
  Target target;
  FpMode fp = FpMode::Reorder;
  bool openmp = false;
  /// The target is chosen at run time, so kernels turn its instructions on for themselves.
  bool isOneOfSeveral = false;
};

}  // namespace lw
