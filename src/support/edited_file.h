#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace lw {

/// The text of a file that people edit, without a byte-order mark. Throws InputError if it cannot
/// be read, is UTF-16, or is past the limit for its `kind`, such as "a script".
std::string readEditedFile(const std::filesystem::path& path, std::string_view kind,
                           size_t mostMegabytes);

}  // namespace lw
