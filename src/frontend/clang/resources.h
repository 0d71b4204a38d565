#pragma once

#include <string>

namespace lw {

/// The folder whose `include` holds Clang's own headers: that of our installation, else that of
/// the Clang that we were built with.
const std::string& clangResources();

}  // namespace lw
