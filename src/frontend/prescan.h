#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "frontend/adoption.h"

namespace lw {

constexpr size_t kMostSourceMegabytes = 64;
bool isTooLargeToParse(const std::filesystem::path& source);

/// Whether C text has, outside its comments, a word that a marker or an adopted loop needs.
bool mentionsMarker(std::string_view text, const Adoption& adoption = {});

/// A quick test that spares most files the parser. It reads the file and, for macros that make
/// markers, the headers that it includes from its own folder or from `includeFolders`.
bool mayHoldMarkers(const std::filesystem::path& source,
                    const std::vector<std::string>& includeFolders, const Adoption& adoption);

}  // namespace lw
