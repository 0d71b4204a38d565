#pragma once

#include <string>

namespace lw::triton {

/// C that defines the functions of runtime/lane_functions.h that `code` calls, for the numbers of
/// lanes that it calls them with.
std::string defineLaneFunctions(const std::string& code);

}  // namespace lw::triton
