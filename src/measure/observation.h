#pragma once

#include <array>
#include <filesystem>
#include <string>
#include <vector>

#include "ir/serialise.h"
#include "measure/capture.h"
#include "support/process.h"

namespace lw {

/// Calls by how they ran, such as LW_OPTIMISED, and their time summed over threads and processes.
struct Tally {
  std::array<int64_t, LW_OUTCOMES> outcomes{};
  double seconds = 0;

  int64_t calls() const;
  Tally& operator+=(const Tally& other);
};

/// A region's calls in one size class.
struct ObservedClass {
  int sizeClass = 0;
  Tally tally;
  int threads = 0;                ///< That the first call could use.
  Sizes sizes;                    ///< Of the first call.
  std::filesystem::path capture;  ///< Empty if no call passed the guard.
};

struct ObservedRegion {
  Descriptor descriptor;
  std::vector<ObservedClass> classes;

  Tally total() const;
};

/// `command`, made to leave its counters in `folder`, and if asked its regions' inputs too.
Command observed(Command command, const std::filesystem::path& folder, bool captureInputs);

/// The regions that an observed command reached, the hottest first. Throws InputError.
std::vector<ObservedRegion> readObservations(const std::filesystem::path& folder);

}  // namespace lw
