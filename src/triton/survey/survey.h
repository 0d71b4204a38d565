#pragma once

#include <array>
#include <optional>
#include <set>
#include <span>

#include "ir/affine.h"
#include "triton/ttir/module.h"

namespace lw::triton {

/// An operation that shows what a kernel's blocks are for. Comparing the surveys of a kernel for
/// two values of a block parameter tells which extent the parameter tiles, and what steps over it.
struct Sighting {
  /// "bound" (such as `offsets < n` or `offsets % n`), "loop", "load", "store", "dot" or "fold" (a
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
  bool isComparison = false;  ///< Of a bound, as against a remainder or a minimum.

  /// An access's offsets, and sums that are negative wherever its mask holds. Each of those rises
  /// along one axis. See Unknowns.
  Affine offsets;
  std::vector<Affine> limits;
  /// The lengths of the ranges that its mask cuts off by the arguments, but with no such limit.
  std::set<int64_t> obscure;
  /// Whether a loop's length varies, and its end is a quotient that was rounded down.
  bool dropsRest = false;
};

struct KernelSurvey {
  std::vector<Sighting> sightings;
  std::set<size_t> sizes;                 ///< The parameters on which their extents depend.
  std::map<std::string, int64_t> counts;  ///< Of the unknowns.
};

/// Follows one program of a grid into the first turn of each loop. There is an integer for each
/// parameter.
KernelSurvey surveyKernel(const TtirModule& module, std::span<const int64_t> arguments,
                          const std::array<int64_t, 3>& program,
                          const std::array<int64_t, 3>& grid = {1, 1, 1});

}  // namespace lw::triton
