#pragma once

#include <string>

#include "support/toolchain.h"

namespace lw {

/// The processors that this process may run on.
int usableProcessors();

/// How long the threads of this process have waited for a processor so far; 0 if that is not known.
double secondsKeptWaiting();

/// Such as "AMD EPYC 9B45".
std::string processorName();

std::string hostName();

/// All that a time depends on besides the region, its input and the script: this processor, the
/// compiler's full version, its flags, and the size of the tool, which tells
/// its builds apart.
std::string describeMachine(const Toolchain& toolchain);

}  // namespace lw
