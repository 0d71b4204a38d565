#include "frontend/clang/predefined.h"

#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Preprocessor.h>

#include <algorithm>

namespace lw {
namespace {

using Macros = std::map<std::string, std::string>;

/// The other compiler's macros are defined under this prefix, to have Clang parse them.
constexpr const char* kParkingPrefix = "__loopwright_";

/// Whether system headers should see the other compiler's value too: it describes the build, not
/// the compiler, and may shape their types.
bool describesBuild(llvm::StringRef name) {
  if (!name.starts_with("__")) return name != "_STDC_PREDEF_H" && name != "_OPENMP";
  return std::ranges::any_of(std::array{"__SSE", "__SSSE", "__AVX", "__FMA", "__F16C", "__BMI"},
                             [&](const char* prefix) { return name.starts_with(prefix); });
}

/// Whether macros of Clang's own headers, which the user's files expand, may need this one.
bool servesClangHeaders(llvm::StringRef name) {
  return name.contains("_FMT") || name.ends_with("_WIDTH__") || name.ends_with("_C_SUFFIX__") ||
         name.starts_with("__CLANG_ATOMIC") || name == "__malloc__";
}

class MacroSwitch : public clang::PPCallbacks {
 public:
  MacroSwitch(clang::Preprocessor& preprocessor, Macros theirs)
      : preprocessor_(preprocessor), theirs_(std::move(theirs)) {}

  void FileChanged(clang::SourceLocation location, FileChangeReason,
                   clang::SrcMgr::CharacteristicKind kind, clang::FileID) override {
    const clang::FileID predefines = preprocessor_.getPredefinesFileID();
    if (predefines.isInvalid() ||
        preprocessor_.getSourceManager().getFileID(location) == predefines)
      return;
    if (!std::exchange(hasCompared_, true)) compare(location);
    if (clang::SrcMgr::isSystem(kind) != showsTheirs_) return;
    showsTheirs_ = !showsTheirs_;
    for (auto& [name, hidden] : differences_) {
      clang::MacroInfo* shown = preprocessor_.getMacroInfo(name);
      define(name, std::exchange(hidden, shown), location);
    }
  }

 private:
  void compare(clang::SourceLocation location) {
    for (const auto& [identifier, state] : preprocessor_.macros()) {
      const llvm::StringRef name = identifier->getName();
      const clang::MacroInfo* ours = preprocessor_.getMacroInfo(identifier);
      if (!ours || theirs_.contains(name.str()) || name.starts_with(kParkingPrefix)) continue;
      if (ours->isBuiltinMacro() ? isMissingBuiltin(name) : !servesClangHeaders(name))
        differences_.emplace_back(preprocessor_.getIdentifierInfo(name), nullptr);
    }
    for (const auto& [name, definition] : theirs_) {
      clang::IdentifierInfo* identifier = preprocessor_.getIdentifierInfo(name);
      const clang::MacroInfo* ours = preprocessor_.getMacroInfo(identifier);
      clang::MacroInfo* parked =
          preprocessor_.getMacroInfo(preprocessor_.getIdentifierInfo(kParkingPrefix + name));
      const bool isReplaceable = name == "__has_attribute" || name == "__has_builtin";
      if (!parked ||
          (ours && (ours->isBuiltinMacro() ? !isReplaceable
                                           : ours->isIdenticalTo(*parked, preprocessor_, true))))
        continue;
      if (describesBuild(name))
        define(identifier, parked, location);
      else
        differences_.emplace_back(identifier, parked);
    }
  }

  /// Built-in macros are not listed among the predefined ones.
  bool isMissingBuiltin(llvm::StringRef name) const {
    if (theirs_.contains("__clang__") || !theirs_.contains("__GNUC__")) return false;
    if (name == "__has_feature" || name == "__has_extension")
      return std::strtol(theirs_.at("__GNUC__").c_str(), nullptr, 10) < 14;
    return name.starts_with("__is_") || name == "__has_warning" ||
           name == "__has_declspec_attribute";
  }

  void define(clang::IdentifierInfo* name, clang::MacroInfo* macro,
              clang::SourceLocation location) {
    if (macro)
      preprocessor_.appendDefMacroDirective(name, macro, location);
    else if (name->hasMacroDefinition())
      preprocessor_.appendMacroDirective(name, new (preprocessor_.getPreprocessorAllocator())
                                                   clang::UndefMacroDirective(location));
  }

  clang::Preprocessor& preprocessor_;
  Macros theirs_;
  /// Each with the definition that is now out of sight, or null.
  std::vector<std::pair<clang::IdentifierInfo*, clang::MacroInfo*>> differences_;
  bool hasCompared_ = false, showsTheirs_ = false;
};

}  // namespace

void imitatePredefinedMacros(clang::Preprocessor& preprocessor, const Macros& predefined) {
  std::string parked;
  for (const auto& [name, definition] : predefined)
    parked += std::string("#define ") + kParkingPrefix + name + definition + "\n";
  preprocessor.setPredefines(parked + preprocessor.getPredefines());
  preprocessor.addPPCallbacks(std::make_unique<MacroSwitch>(preprocessor, predefined));
}

}  // namespace lw
