#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "schedule/script.h"
#include "support/toolchain.h"

namespace lw {

constexpr std::string_view kSchedulesFileName = "loopwright.schedules";

/// What a script was tuned for.
struct EntryKey {
  std::string form;  ///< NormalForm::hash.
  std::string target, compiler;
  FpMode fp = FpMode::Reorder;
  int threads = 1;
  int sizeClass = 0;

  auto operator<=>(const EntryKey&) const = default;
};

EntryKey keyFor(const std::string& form, const Toolchain& toolchain, int threads, int sizeClass);

/// The line that starts an entry, such as "region 0123... target=avx2 ...".
std::string toString(const EntryKey& key);

struct Entry {
  EntryKey key;
  std::string origin;  ///< Where the region was seen. For people; never matched.
  double gain = 0;     ///< The loop's time as written over the script's; 0 if unknown.
  bool gainEstimated = false;
  Script script;
  int line = 0;  ///< Where the entry starts in the file that it was read from.
  int team = 0;  ///< The threads that the script is best with; 0 leaves that to a call's work.
};

/// The Entry::origin of a region, as the file spells it.
std::string originOf(const std::filesystem::path& source, const std::string& function);

/// The entries, sorted by key; none if there is no such file. Throws InputError, starting with
/// "file:line:", if it is damaged. The format is described in docs/tuning.md.
std::vector<Entry> readSchedules(const std::filesystem::path& path);

/// What a build can use of a file that a merge has left conflict marks in.
struct UsableSchedules {
  std::vector<Entry> entries;  ///< Those that no conflict touches.
  std::vector<int> conflicts;  ///< The lines at which they start.
};
/// Throws as readSchedules() does for any other damage.
UsableSchedules readUsableSchedules(const std::filesystem::path& path);

/// The entries that a build of this region embeds: those for any threads and size.
std::vector<Entry> entriesFor(const std::vector<Entry>& entries, const std::string& form,
                              const Toolchain& toolchain);

/// The nearest schedules file in the folder of `source` or above.
std::optional<std::filesystem::path> findSchedulesFile(const std::filesystem::path& source);

/// Throws the InputError that updateSchedules() would, as far as can be told without writing.
void checkUpdatable(const std::filesystem::path& path);

/// Adds or replaces an entry, and keeps all others and every comment. Atomic, and safe against
/// other writers. Throws InputError and changes nothing if the file is damaged.
void updateSchedules(const std::filesystem::path& path, const Entry& entry);

}  // namespace lw
