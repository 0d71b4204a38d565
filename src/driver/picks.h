#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "codegen/dispatch.h"
#include "driver/options.h"
#include "plan/space.h"
#include "store/schedules_file.h"

namespace lw {

/// A script that a build embeds.
struct PickedScript {
  Script script;
  Variant variant;
  std::string origin;       ///< For people, such as "the cost model" or "loopwright.schedules:12".
  bool isCutShort = false;  ///< As of a Point.
};

/// A part of the schedules file that a build cannot use.
struct UnusedEntry {
  std::string place, reason;  ///< The former is FILE:LINE.

  bool operator==(const UnusedEntry&) const = default;
};

/// What a build plans a region for.
Conditions conditionsFor(const Options& options, const Toolchain& toolchain, const Hints& hints);

/// The toolchain, and the same for each narrower target of a list.
std::vector<Toolchain> toolchainsFor(const Options& options, const Toolchain& widest);

/// Chooses the scripts for the regions of one source file, as --pick says.
class Picker {
 public:
  /// Throws InputError if the schedules file is damaged.
  Picker(const Options& options, const Toolchain& toolchain, const std::filesystem::path& source);

  /// None for --pick=original. An entry whose script does not pass its check is left out, and named
  /// in `faults`.
  std::vector<PickedScript> pick(const NormalForm& form, const Hints& hints,
                                 std::vector<UnusedEntry>& faults) const;

  /// The merge conflicts in the file.
  std::vector<UnusedEntry> conflicts() const;
  /// The entries that were tuned in the region's function, for none of the `forms` that it has now.
  std::vector<UnusedEntry> staleEntries(const Region& region,
                                        const std::set<std::string>& forms) const;

  /// Whether the sketches would fuse any of its loops. It does not depend on --pick or on entries.
  bool wouldFuse(const NormalForm& form, const Hints& hints) const;
  bool hasEntryFor(const NormalForm& form) const;
  /// The file that was read, if any.
  const std::optional<std::filesystem::path>& schedulesFile() const { return file_; }

 private:
  std::string placeOf(int line) const;
  PickedScript fromEntry(const Entry& entry, const NormalForm& form) const;

  const Options& options_;
  const Toolchain& toolchain_;
  std::optional<std::filesystem::path> file_;
  UsableSchedules usable_;
};

}  // namespace lw
