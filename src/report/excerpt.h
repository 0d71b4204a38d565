#pragma once

#include <filesystem>
#include <string>

#include "ir/region.h"

namespace lw {

/// The region's lines in its source, from its marker on. If the file is gone or has changed, the
/// loops as the program describes them.
std::string excerptOf(const Region& region, const std::filesystem::path& source);

}  // namespace lw
