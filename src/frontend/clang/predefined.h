#pragma once

#include <map>
#include <string>

namespace clang {
class Preprocessor;
}

namespace lw {

/// Shows the user's files another compiler's predefined macros (see Dialect::predefined), so that
/// they take the branches that they take there. System headers keep Clang's own, since given gcc's
/// they use what only gcc can parse.
void imitatePredefinedMacros(clang::Preprocessor& preprocessor,
                             const std::map<std::string, std::string>& predefined);

}  // namespace lw
