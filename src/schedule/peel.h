#pragma once

#include "schedule/step_site.h"

namespace lw::steps {

/// Makes a statement of its own of the instances that meet a condition, in the same loops. The
/// schedule must be settled, and is so afterwards.
void peel(const StepSite& site, Arguments arguments);

}  // namespace lw::steps
