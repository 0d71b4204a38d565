#pragma once

#include <functional>
#include <string>
#include <vector>

#include "frontend/clang/parse.h"
#include "frontend/clang/transcript.h"

namespace clang {
class ASTContext;
}

namespace lw {

/// Whether the preprocessor would replace that name at that place.
using MacroTest = std::function<bool(const std::string& name, clang::SourceLocation)>;

/// Finds and lowers what each marker points at, and the adopted loops. Fills in the source's
/// regions, replacements and static names, and adds to the transcript's errors and warnings.
void findRegions(clang::ASTContext& ast, Transcript& transcript, const Dialect& dialect,
                 const Adoption& adoption, const MacroTest& isMacro, MarkedSource& source);

}  // namespace lw
