#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ir/region.h"

namespace lw {

/// Elements that a call may write. An array may have several such runs, all with its name.
struct Output {
  std::string_view name;
  Type type;
  std::string_view before, after;
  size_t pitch = 1;  ///< Only one element in so many is compared.
};

enum class Match {
  Same,     ///< Within the tolerance.
  Inexact,  ///< Only floating-point values differ, as rounding could on ill-conditioned input.
  Wrong,
};

struct Comparison {
  Match match = Match::Same;
  std::string detail;  ///< The first difference.
};

struct Tolerance {
  double epsilon = 0;  ///< The error of one operation; 0 asks for the same bits.
  double work = 0;     ///< Bounds the number of operations.
};

/// The outputs' bytes, as compare() expects them.
std::string record(const std::vector<Output>& outputs);

/// Integers must be equal, and NaN and infinity must be where they are expected. A finite value may
/// be off by the bound for a sum in any order, relative to the largest result in its array. One
/// that is expected to stay as it was has no such allowance from its neighbours.
Comparison compare(const std::vector<Output>& outputs, std::string_view expected,
                   const Tolerance& tolerance);

}  // namespace lw
