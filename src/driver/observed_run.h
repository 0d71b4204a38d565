#pragma once

#include <vector>

#include "driver/options.h"
#include "measure/observation.h"
#include "support/files.h"

namespace lw {

/// One run of the user's program, on our own streams, and what it showed of the selected regions.
class ObservedRun {
 public:
  /// Throws UsageError for an empty command, and InputError if it cannot be started.
  ObservedRun(const Options& options, const Command& command, bool captureInputs);

  /// A run that --stop-after ended counts as a success.
  const Outcome& outcome() const { return outcome_; }
  double seconds() const { return seconds_; }
  /// The hottest first. Their captures last as long as this object.
  const std::vector<ObservedRegion>& regions() const { return regions_; }

  /// What to tell the user if there are no regions.
  std::string whyNoRegions() const;

 private:
  TemporaryFolder folder_;
  std::string program_;
  Outcome outcome_;
  double seconds_ = 0;
  std::vector<ObservedRegion> regions_;
  bool reachedAny_ = false;
};

}  // namespace lw
