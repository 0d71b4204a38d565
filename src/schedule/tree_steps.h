#pragma once

#include "schedule/step_site.h"

// The primitives that add, remove, cut, join and move loops. See docs/scripts.md.

namespace lw::steps {

void split(const StepSite& site, Arguments arguments);
void fuse(const StepSite& site, Arguments arguments);
void reorder(const StepSite& site, Arguments arguments);
void embed(const StepSite& site, Arguments arguments);
void unembed(const StepSite& site, Arguments arguments);
void tile(const StepSite& site, Arguments arguments);
void stripmine(const StepSite& site, Arguments arguments);
void linearize(const StepSite& site, Arguments arguments);

}  // namespace lw::steps
