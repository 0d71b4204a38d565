#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "store/schedules_file.h"

namespace lw {

/// The text with blank lines in place of merge conflicts and of the entries that they touch. Adds
/// the line at which each conflict starts to `conflicts`.
std::string withoutConflicts(std::string_view text, std::vector<int>& conflicts);

/// A schedules file with the lines that it was made of, so that rewriting it loses nothing.
class SchedulesText {
 public:
  /// Throws InputError for damage, naming `fileName` and the line.
  SchedulesText(std::string_view text, const std::string& fileName);

  std::vector<Entry> entries() const;
  void set(const Entry& entry);
  std::string print() const;

 private:
  using Lines = std::vector<std::string>;

  struct Section {
    Entry entry;
    Lines above;  ///< Comments.
    Lines lines;  ///< The key, then the rest.
  };

  Lines head_;  ///< Up to and including the version.
  std::map<EntryKey, Section> sections_;
  Lines tail_;  ///< Comments.
};

}  // namespace lw
