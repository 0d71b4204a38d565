#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "ir/region.h"
#include "triton/ttir/module.h"

namespace lw::triton {

/// Where a scalar or an array of a program instance comes from.
struct Origin {
  enum class Kind {
    Argument,      ///< The kernel's parameter `index`: its value, or the memory that it points to.
    Address,       ///< That pointer as a number.
    FirstByte,     ///< The lowest offset from that pointer that belongs to the caller's array,
    EndByte,       ///< and the one past the highest.
    ProgramId,     ///< Along the grid's axis `index`.
    ProgramCount,  ///< Along that axis.
    AllMemory,     ///< An array at address 0, for pointers that may come from anywhere.
  };
  Kind kind = Kind::Argument;
  size_t index = 0;

  bool operator==(const Origin&) const = default;
};

/// What a call of `lw_fault` reports, or one of `lw_show` prints. They take its number.
struct Notice {
  std::string place, text;
  std::optional<size_t> parameter;  ///< The array that an access misses.
};

/// The target of an Assign that only calls a function of runtime/instance.h.
inline const std::string kNoResult = "no_result";

/// One program of a kernel's grid.
///
/// All of the region's variables and blocks are declared at its top. An operation on blocks is a
/// perfect nest of loops from 0 to constants. Each is marked with a Sharing, because Triton's
/// meaning makes its iterations independent. Such a nest holds temporaries, stores that may be
/// guarded, and reductions. Counters appear as Indexes; a block's subscript is an Index wherever it
/// is affine, and that of the caller's array never is. A `Fail` ends the launch.
struct Instance {
  Region region;
  std::map<std::string, Origin> origins;
  std::vector<SsaValue> parameters;
  std::set<size_t> read, written;  ///< Of the parameters.
  bool hasHiddenEffects = false;   ///< It prints, or writes through pointers of unknown origin.
  std::vector<Notice> notices;
};

struct InstanceOptions {
  int vectorBytes = 16;
  int vectorRegisters = 16;
  int64_t vecSize = 0;      ///< The elements in a step of an innermost loop; 0 for four vectors.
  bool mayOverlap = false;  ///< Whether an array that is written may overlap another.
  bool checksBounds = false;
};

/// Throws InputError, with the user's file and line, for what it cannot express.
Instance lowerKernel(const TtirModule& module, const InstanceOptions& options);

}  // namespace lw::triton
