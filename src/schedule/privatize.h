#pragma once

#include "schedule/step_site.h"

namespace lw::steps {

/// Turns a work array (analysis/work_arrays.h) into an expanded temporary.
void privatize(Schedule& schedule, Arguments arguments);

}  // namespace lw::steps
