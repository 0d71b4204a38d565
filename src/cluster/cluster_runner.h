#pragma once

#include "cluster/allocation.h"
#include "search/progress.h"
#include "search/runner.h"

namespace lw {

/// The machines that "ssh:HOST[,HOST...]" or "slurm[:NODES]" names, for a search of that many
/// seconds. `flags` go to ssh or sbatch. Nothing is asked for yet. Throws UsageError.
std::unique_ptr<Allocation> allocationNamed(const std::string& name,
                                            const std::vector<std::string>& flags, double seconds);

/// Runs trials on those machines, with `jobs` compilers on each.
std::unique_ptr<Runner> makeClusterRunner(std::unique_ptr<Allocation> allocation,
                                          std::optional<int> jobs, Progress& progress);

}  // namespace lw
