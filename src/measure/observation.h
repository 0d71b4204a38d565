#pragma once

#include <array>
#include <filesystem>
#include <optional>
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
  int64_t compared = 0, differed = 0;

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

/// Where a kernel's result first differed from that of the loops as written.
struct Difference {
  int64_t time = 0;     ///< Orders those of one host.
  std::string element;  ///< Such as "s", "a[7]" or "rows[2][7]"; an array counts as flat.
  std::string asWritten, optimised;
  bool mayBeRounding = false;
  Sizes sizes;
};

struct ObservedRegion {
  Descriptor descriptor;
  std::vector<ObservedClass> classes;
  std::optional<Difference> difference;

  Tally total() const;
};

/// `command`, made to leave its counters in `folder`, and if asked its regions' inputs too.
Command observed(Command command, const std::filesystem::path& folder, bool captureInputs);

/// `command`, made to run each kernel beside the loops as written once it is observed. Results may
/// differ by `tolerance` times the usual bound.
Command verified(Command command, int tolerance);

/// The regions that an observed command reached, the hottest first. Throws InputError.
std::vector<ObservedRegion> readObservations(const std::filesystem::path& folder);

}  // namespace lw
