#pragma once

#include <string>

#include "driver/translation.h"

namespace lw {

/// The source with its regions' code, to be written to `output`. It builds without loopwright.
std::string emittedSource(const Translation& translation, const std::string& output);

}  // namespace lw
