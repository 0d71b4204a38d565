#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "driver/translation.h"

// A build tool cannot know that an output depends on a schedules file that does not exist yet, and
// without dependency files it knows of none. So each build leaves a note in the user's cache, and
// `tune` makes the outputs that it affects look old. The outputs themselves hold no such path.

namespace lw {

/// What one source file put into one output. No build depends on these.
struct BuildRecord {
  struct Site {
    std::string place;  ///< The region's FILE:LINE, as the program will report it.
    std::string key;    ///< What its entries start with, whatever their threads and size.
  };

  std::filesystem::path output, source;  ///< Absolute.
  std::filesystem::path folder;          ///< In which the compiler ran.
  std::filesystem::path namedSchedules;  ///< By --schedules; or empty.
  std::string digest;                    ///< Of the schedules file's name and the entries used.
  std::vector<Site> sites;

  /// The file that the same build would read now.
  std::optional<std::filesystem::path> schedules() const;
  /// Whether it may be where a program that runs in the current folder got the region from.
  bool holds(const Region& region) const;
  /// Whether the same build would now embed other entries, or read another file.
  bool isStale() const;
};

/// None if the call writes no file from the source, or no entry could change that file.
std::optional<BuildRecord> recordOf(const Options& options, const CompilerCall& call,
                                    const SourceFile& source, const Translation& translation);

/// Does nothing if the cache cannot be written.
void keep(const BuildRecord& record);

/// Those whose outputs and sources still exist. The others are removed.
std::vector<BuildRecord> keptRecords();

/// Makes the output older than its source. False if it is not ours to change.
bool backDate(const BuildRecord& record);

}  // namespace lw
