#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "frontend/marked_source.h"

namespace lw {

/// Text to put around a region. It holds no line break.
struct Splice {
  size_t region = 0;
  std::string before, after;
  std::string beforeHeader, afterHeader;  ///< If the region has a `team`.
};

/// A source and its headers without their markers, and with splices in place. Every line keeps its
/// number and the name of its file.
///
/// An `includePrefix` leads from the folder where a result will lie to that of its original; it
/// goes before the name of each header that lies beside the original.
class Rewriter {
 public:
  /// The splices are in source order, each before those inside it.
  Rewriter(const MarkedSource& source, const std::vector<Splice>& splices);

  /// The headers that differ from the user's, or include one that does.
  std::vector<size_t> changedHeaders() const;
  /// Makes each #include of such a header name `path` instead.
  void redirect(size_t header, const std::string& path);

  /// The source's own text, after `prefix`.
  std::string sourceText(const std::string& prefix, const std::string& includePrefix) const;
  std::string headerText(size_t header, const std::string& includePrefix) const;

 private:
  void insert(const Position& position, std::string text);
  std::string textOf(const SourceText& file, const std::string& includePrefix) const;

  const MarkedSource& source_;
  std::map<size_t, Replacement> edits_;  ///< By where each begins.
};

/// Whether the path can stand between the quotes of an #include, which know no escapes.
bool canBeIncluded(std::string_view path);

/// The replacements are in order, with offsets from the text's start.
std::string applyReplacements(std::string_view text, const std::vector<Replacement>& replacements);

}  // namespace lw
