#pragma once

#include <clang/Basic/SourceManager.h>
#include <clang/Lex/HeaderSearch.h>
#include <clang/Lex/Preprocessor.h>

#include <filesystem>

#include "frontend/clang/transcript.h"

namespace lw {

/// The bytes of the token at `location`, or of the outermost invocation that made it. Clang's
/// encoding of a place in a file serves as its offset.
inline std::pair<size_t, size_t> bytesAt(const clang::Preprocessor& preprocessor,
                                         clang::SourceLocation location) {
  const clang::SourceManager& sources = preprocessor.getSourceManager();
  const clang::CharSourceRange range = sources.getExpansionRange(location);
  return {
      range.getBegin().getRawEncoding(),
      range.getEnd().getRawEncoding() +
          clang::Lexer::MeasureTokenLength(range.getEnd(), sources, preprocessor.getLangOpts())};
}

/// Fills in a transcript's headers and includes.
class IncludeRecorder : public clang::PPCallbacks {
 public:
  IncludeRecorder(clang::Preprocessor& preprocessor, Transcript& transcript)
      : preprocessor_(preprocessor),
        sources_(preprocessor.getSourceManager()),
        transcript_(transcript) {}

  void InclusionDirective(clang::SourceLocation, const clang::Token&, llvm::StringRef name,
                          bool isAngled, clang::CharSourceRange range,
                          clang::OptionalFileEntryRef file, llvm::StringRef, llvm::StringRef,
                          const clang::Module*, bool, clang::SrcMgr::CharacteristicKind) override {
    Include& include = add(range.getBegin(), name, isAngled);
    if (range.getBegin().isFileID() && range.getEnd().isFileID())
      include.end = range.getEnd().getRawEncoding();
    if (file && once_.contains(file->getUID())) include.header = once_.at(file->getUID());
  }

  void HasInclude(clang::SourceLocation location, llvm::StringRef name, bool isAngled,
                  clang::OptionalFileEntryRef, clang::SrcMgr::CharacteristicKind) override {
    if (!isAngled) add(location, name, isAngled);
  }

  void LexedFileChanged(clang::FileID id, LexedFileChangeReason reason,
                        clang::SrcMgr::CharacteristicKind kind, clang::FileID previous,
                        clang::SourceLocation) override {
    if (reason == LexedFileChangeReason::ExitFile) return leave(previous);
    const clang::OptionalFileEntryRef file = sources_.getFileEntryRefForID(id);
    if (!file || id == sources_.getMainFileID() || clang::SrcMgr::isSystem(kind)) return;
    entered_[id] = transcript_.headers.size();
    transcript_.includes.back().header = transcript_.headers.size();
    transcript_.headers.push_back({file->getName().str(), sources_.getBufferData(id).str(),
                                   sources_.getLocForStartOfFile(id).getRawEncoding()});
  }

 private:
  /// A header with `#pragma once` is skipped only if it is named as it was the first time.
  void leave(clang::FileID id) {
    if (!entered_.contains(id)) return;
    const clang::FileEntryRef file = *sources_.getFileEntryRefForID(id);
    if (preprocessor_.getHeaderSearchInfo().getFileInfo(file).isPragmaOnce)
      once_.emplace(file.getUID(), entered_.at(id));
  }

  Include& add(clang::SourceLocation location, llvm::StringRef name, bool isAngled) {
    const std::filesystem::path header = name.str();
    const std::filesystem::path includer =
        sources_.getFilename(sources_.getExpansionLoc(location)).str();
    std::error_code absent;
    const bool isBeside = !isAngled && !header.is_absolute() &&
                          is_regular_file(includer.parent_path() / header, absent);
    const auto [begin, end] = bytesAt(preprocessor_, location);
    return transcript_.includes.emplace_back(Include{begin, end, name.str(), isBeside});
  }

  clang::Preprocessor& preprocessor_;
  const clang::SourceManager& sources_;
  Transcript& transcript_;
  std::map<clang::FileID, size_t> entered_;  ///< Which of the transcript's headers each is.
  std::map<unsigned, size_t> once_;          ///< The same by file, if it has `#pragma once`.
};

}  // namespace lw
