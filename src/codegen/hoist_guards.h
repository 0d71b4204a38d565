#pragma once

#include "codegen/program.h"

namespace lw {

/// Where all the actions of a loop start with one test that the loop does not change, the test
/// becomes the loop's condition.
void hoistGuards(Program& program);

}  // namespace lw
