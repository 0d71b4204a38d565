#pragma once

#include "analysis/model.h"

namespace lw {

/// Values for the parameters of the domains, each as near to `size` as it can be while every
/// statement runs and its loops take nearly `size` values. Where statements exclude each other, the
/// deeper one runs.
Sizes smallSizes(const Model& model, int64_t size);

}  // namespace lw
