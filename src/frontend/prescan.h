#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace lw {

/// Whether C text has, outside its comments, a word that a marker needs.
bool mentionsMarker(std::string_view text);

/// A quick test that spares most files the parser. It reads the file and, for macros that make
/// markers, the headers that it includes from its own folder or from `includeFolders`.
bool mayHoldMarkers(const std::filesystem::path& source,
                    const std::vector<std::string>& includeFolders);

}  // namespace lw
