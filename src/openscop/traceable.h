#pragma once

#include "openscop/scop_program.h"

namespace lw {

/// The program's schedule, over a model whose statements have bounds and accesses as those of C do.
/// For estimates only: a domain is the shadow of its first part, a statement is one operation on
/// doubles, and each write but the first counts as a read.
Schedule traceableSchedule(const ScopProgram& program);

}  // namespace lw
