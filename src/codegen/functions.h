#pragma once

#include <string>
#include <vector>

#include "codegen/arguments.h"
#include "codegen/program.h"

namespace lw {

/// The functions that run a program's loops. Arrays reach them as `restrict` parameters, the one
/// form in which every compiler believes it.
struct Functions {
  std::string definitions;
  std::string call;  ///< A statement that runs them.
};

struct FunctionOptions {
  std::string name;  ///< Starts the name of each function.
  Target target;
  FpMode fp = FpMode::Reorder;
  double workPerThread = 0;  ///< The least for which a loop that is entered many times forks.
};

/// `locals` are declared where the call stands. They include `lw_threads` and each storage that is
/// not on the stack; one that is per thread has `spacingOf` elements for each.
Functions printFunctions(const Program& program, std::vector<Local> locals,
                         const FunctionOptions& options);

/// The distance between two threads' copies, which share no cache line.
std::string spacingOf(const Storage& storage);

}  // namespace lw
