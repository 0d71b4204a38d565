#pragma once

#include <filesystem>
#include <string>

// `folder` is one in which an observed program has left its captures.

namespace lw {

/// Grows a subspace for the hottest call, and builds its scripts in the folder.
void buildSubspace(const std::filesystem::path& folder, size_t scripts);

/// Times each of those once and the leaders again, and returns the recording. Throws InputError if
/// one fails its checks.
std::string timeSubspace(const std::filesystem::path& folder);

}  // namespace lw
