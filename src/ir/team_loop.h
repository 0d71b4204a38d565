#pragma once

#include <cstdint>
#include <string>

namespace lw {

/// The header of a loop under `omp for`, in C. Each thread of the team runs the iterations
/// [kShareBegin, kShareEnd) that OpenMP's static schedule gives it, and that loop is the region.
struct TeamLoop {
  std::string type, counter, first, bound;
  bool reachesBound = false;  ///< `<=` or `>=`.
  bool declaresCounter = false;
  int64_t step = 1;
};

/// The variables, of the counter's type, that a call site declares for the ends of a share.
constexpr const char *kShareBegin = "lw_share_begin", *kShareEnd = "lw_share_end";

}  // namespace lw
