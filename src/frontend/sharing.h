#pragma once

#include <vector>

#include "frontend/marked_source.h"
#include "frontend/openmp.h"

namespace lw {

/// Gives a lowered region the meaning that OpenMP gives its loops. `directives` holds, in source
/// order, those on the loops that lowering gave a For::sharing; each takes `collapse` of them.
/// Throws Refusal where the result would depend on how iterations are dealt to threads.
void applyDirectives(const std::vector<OpenMpLoop>& directives, BoundRegion& bound);

/// Makes the region, which is one loop under `omp for`, run over one thread's share.
void restrictToShare(BoundRegion& bound);

}  // namespace lw
