#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "frontend/adoption.h"
#include "frontend/marked_source.h"
#include "ir/region.h"

namespace lw {

/// How the user's compiler reads a file.
struct Dialect {
  std::vector<std::string> flags;  ///< For Clang: language, target, macros and include paths.
  /// The compiler's own search path for headers. Empty leaves it to Clang.
  std::vector<std::string> systemFolders;
  /// Its predefined macros: by name, all that follows the name in a #define. Empty for Clang's.
  std::map<std::string, std::string> predefined;

  bool openmp = false;    ///< Whether it obeys any of OpenMP's pragmas.
  bool simdOnly = false;  ///< Of those, only `simd`.
  bool signedWraps = false;
  bool mathErrno = true;
  std::optional<std::string> refusal;  ///< Why no region can be taken under these flags.
};

/// Which loops to look at, beyond those that are marked in the file itself.
struct Reach {
  Adoption adoption;
  bool headers = true;  ///< Whether the user's headers may be rewritten.
};

/// Finds and lowers the marked regions of the file at `path`, whose contents are `text`. Throws
/// SourceError for a malformed directive.
MarkedSource parseSource(const std::string& path, const std::string& text, const Dialect& dialect,
                         const Reach& reach = {});

/// An error whose text starts with `file:line:column: error:` and shows the line with a caret.
struct SourceError : InputError {
  using InputError::InputError;
};

/// The regions of a C text that needs no flags. Throws the Refusal of the first one refused, and
/// InputError if the text does not compile.
std::vector<Region> parseRegions(const std::string& text);

}  // namespace lw
