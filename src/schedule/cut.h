#pragma once

#include "schedule/step_site.h"

// Index-set splitting.

namespace lw {

/// The pieces of S2 are S2, S2a, S2b and so on.
std::string nameForPiece(const Model& model, const std::string& whole);
std::string uncutName(const std::string& statement);

/// Makes the model's last statement of the instances at which `condition` is at least 0. It stands
/// next to the rest, in the same loops.
void divide(const StepSite& site, const Affine& condition, bool goesFirst);

namespace steps {

void cut(const StepSite& site, Arguments arguments);

}  // namespace steps
}  // namespace lw
