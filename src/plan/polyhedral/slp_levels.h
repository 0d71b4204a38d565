#pragma once

#include <vector>

#include "plan/polyhedral/slp_trace.h"

namespace lw {

enum class Levelling { Earliest, Latest };

/// By instance, the longest chain of conflicts that ends at it, or that starts from it. Instances
/// of one level are independent. With `regroupsReductions`, updates of one sum do not conflict.
std::vector<int> levelsOf(const Model& model, const SlpTrace& trace, Levelling levelling,
                          bool regroupsReductions);

}  // namespace lw
