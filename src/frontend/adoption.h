#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace lw {

/// The loops that are treated as marked although they are not.
struct Adoption {
  bool openmp = false;                 ///< Those under `omp parallel for` and `omp for`.
  std::vector<std::string> functions;  ///< All of theirs. Each name may be qualified.
  bool everyLoop = false;

  /// From the values of --adopt. Throws UsageError.
  static Adoption of(const std::vector<std::string>& names);

  /// `qualifiedName` starts with "::", and has no template arguments.
  bool takesFunction(std::string_view qualifiedName) const;
  /// A quick test: false if the text can neither hold an adopted loop nor make one with a macro.
  bool mayApplyTo(std::string_view text) const;
};

}  // namespace lw
