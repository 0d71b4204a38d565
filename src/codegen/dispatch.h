#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "schedule/schedule.h"
#include "support/toolchain.h"

namespace lw {

/// One way to run a region. The nearest in threads and size is chosen at run time.
struct Variant {
  std::optional<Schedule> schedule;  ///< Absent for the loops as written.
  int threads = 0;                   ///< What it was tuned for; 0 if it was not.
  int sizeClass = 0;
  int team = 0;  ///< The threads that it is best with; 0 leaves that to the call's work.
};

/// What a build embeds of a region for one instruction set.
struct TargetVariants {
  Toolchain toolchain;
  std::vector<Variant> variants;
};

/// All that a build embeds of a region.
struct Dispatch {
  std::string name;  ///< A C identifier that starts with "lw_", unique in its file.
  std::shared_ptr<const Model> model;
  Toolchain toolchain;
  std::vector<Variant> variants;  ///< None leaves the loops as written, with the hooks.
  bool thresholds = true;         ///< Whether small calls run serially or as written.
  /// With several targets, those that a run falls back on in turn if it cannot use the first.
  std::vector<TargetVariants> narrower;
};

/// C, valid as C++ too, to stand before all else in a file: the runtime and the given regions'
/// code, as made by printRegion().
std::string printFilePrefix(const std::vector<std::string>& regions);

/// The words of C code, outside its comments and literals.
std::set<std::string> identifiersIn(std::string_view code);

/// A region's survey, kernels and descriptor. Throws Refusal past a quota.
std::string printRegion(const Dispatch& dispatch);

}  // namespace lw
