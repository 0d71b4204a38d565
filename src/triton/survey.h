#pragma once

#include <array>
#include <optional>
#include <set>
#include <span>

#include "triton/ttir/module.h"

namespace lw::triton {

/// An operation that shows what a kernel's blocks are for. Comparing the surveys of a kernel for
/// two values of a block parameter tells which extent the parameter tiles, and what steps over it.
struct Sighting {
  /// "bound" (`offsets < n` or `offsets % n`), "loop", "load", "store", "dot" or "fold" (a
  /// reduction or a scan).
  std::string kind;
  std::string place;
  /// Of an access, or (rows, columns, terms). Of a loop, its step and the number of its turns. Of a
  /// fold, the length of its axis.
  Extents shape;
  /// The lengths of the `tl.arange`s in a bound or an address, and those that nothing bounds.
  std::set<int64_t> ranges, unmasked;
  /// How far a bound lies from its first offset, or a loop's end from its start; unless data says.
  std::optional<int64_t> extent;
  /// What the offsets move with: "0", "1" and "2" for the grid's axes, and the places of loops.
  std::set<std::string> follows;
  int elementBits = 0;
};

struct KernelSurvey {
  std::vector<Sighting> sightings;
  std::set<size_t> sizes;  ///< The parameters on which their extents depend.
};

/// Follows one program into the first turn of each loop. There is an integer for each parameter.
KernelSurvey surveyKernel(const TtirModule& module, std::span<const int64_t> arguments,
                          const std::array<int64_t, 3>& program);

}  // namespace lw::triton
