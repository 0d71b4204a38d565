#pragma once

#include <filesystem>
#include <optional>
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
  std::string origin;  ///< For people, such as "the cost model" or "loopwright.schedules:12".
};

/// What a build plans a region for.
Conditions conditionsFor(const Options& options, const Toolchain& toolchain, const Hints& hints);

/// Chooses the scripts for the regions of one source file, as --pick and --frozen say.
class Picker {
 public:
  /// Throws InputError if the schedules file is damaged.
  Picker(const Options& options, const Toolchain& toolchain, const std::filesystem::path& source);

  /// None for --pick=original. Throws BadEntry for an entry whose script does not pass its check.
  std::vector<PickedScript> pick(const NormalForm& form, const Hints& hints) const;

  /// Whether the sketches would fuse any of its loops. It does not depend on --pick or on entries.
  bool wouldFuse(const NormalForm& form, const Hints& hints) const;
  bool hasEntryFor(const NormalForm& form) const;
  /// The file that was read, if any.
  const std::optional<std::filesystem::path>& schedulesFile() const { return file_; }

 private:
  PickedScript fromEntry(const Entry& entry, const NormalForm& form) const;

  const Options& options_;
  const Toolchain& toolchain_;
  std::optional<std::filesystem::path> file_;
  std::vector<Entry> entries_;
};

struct BadEntry : InputError {
  using InputError::InputError;
};

}  // namespace lw
