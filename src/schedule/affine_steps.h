#pragma once

#include "schedule/step_site.h"

// The primitives that change what loops count, and leave the tree's shape alone. See
// docs/scripts.md.

namespace lw::steps {

void interchange(const StepSite& site, Arguments arguments);
void reverse(const StepSite& site, Arguments arguments);
void shift(const StepSite& site, Arguments arguments);
void skew(const StepSite& site, Arguments arguments);
void reshape(const StepSite& site, Arguments arguments);
void grain(const StepSite& site, Arguments arguments);
void densify(const StepSite& site, Arguments arguments);

}  // namespace lw::steps
