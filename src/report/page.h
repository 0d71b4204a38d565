#pragma once

#include <string>

#include "store/tuning_log.h"

namespace lw {

/// HTML that needs no other file, and runs no script.
std::string printPage(const TuningLog& log);

}  // namespace lw
