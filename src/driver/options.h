#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "frontend/adoption.h"
#include "support/target.h"

namespace lw {

/// Where a build takes each region's script from.
struct Pick {
  enum class Kind { Best, Original, Random };
  Kind kind = Kind::Best;
  uint64_t seed = 0;  ///< Of Random.
};

/// What the command line and LOOPWRIGHT_FLAGS ask for; see docs/commands.md.
struct Options {
  Pick pick;
  std::optional<FpMode> fp;                        ///< Absent: follow the compiler's flags.
  std::optional<std::string> target;               ///< Absent: follow the compiler's flags.
  std::vector<std::string> narrowerTargets;        ///< Of a list, widest first, after `target`.
  std::optional<int> threads;                      ///< To plan or tune for.
  std::optional<std::filesystem::path> schedules;  ///< Absent: the nearest one.
  bool frozen = false;
  bool quiet = false;  ///< No remarks and no progress.
  /// Regions, each named by its function, its file or FILE:LINE.
  std::vector<std::string> only, skip;
  Adoption adoption;

  double budgetSeconds = 60;
  std::optional<std::string> build;  ///< A shell command that rebuilds the program being tuned.
  std::optional<int> jobs;           ///< Candidates compiled at once.
  uint64_t seed = 1;                 ///< Of the search.
  bool fresh = false;                ///< Whether the trial cache is only written.
  std::optional<double> stopAfterSeconds;  ///< Of each run of the program.
  std::string runner = "local";
  std::vector<std::string> runnerFlags;  ///< For ssh or sbatch.
};

/// Whether --only and --skip let a region through.
bool isSelected(const Options& options, std::string_view file, int line, std::string_view function);

/// "best", "original" or "random:SEED". Throws UsageError.
Pick parsePick(std::string_view text);

/// Sets the targets from a text such as "avx2" or "avx2,avx512". Throws UsageError.
void parseTargets(const std::string& text, Options& options);

/// Seconds in a text such as "90", "45s", "2m" or "1.5h". Throws UsageError.
double parseDuration(std::string_view text);

}  // namespace lw
