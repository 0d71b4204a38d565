#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "store/database.h"
#include "store/trial_record.h"

namespace lw {

/// What trials were timed on. Only those of an equal subject count as results.
struct TrialSubject {
  std::string form;     ///< NormalForm::hash.
  std::string shape;    ///< Equal for nests whose knobs mean the same.
  std::string machine;  ///< The processor, the compiler and its flags.
  std::string sizes;
  int threads = 1;
  double work = 1;
};

/// The trials that a user has run. Locks cannot be trusted across hosts that share a home folder,
/// so each host writes a file of its own, and reads those of all.
///
/// Nothing depends on the cache, so it never throws: it says once what is wrong, and goes on.
class TrialCache {
 public:
  using Warn = std::function<void(const std::string&)>;

  TrialCache(const std::filesystem::path& folder, const std::string& host, Warn warn);

  /// Takes effect at once, and replaces an earlier record of the script.
  void add(const TrialSubject& subject, const TrialRecord& record);

  std::vector<TrialRecord> resultsFor(const TrialSubject& subject);

  /// The records of the nearest other subject of the same shape, if there is one.
  std::vector<TrialRecord> hearsayFor(const TrialSubject& subject);

 private:
  void open();
  /// Does `work` on our own file, and on a new one if that proves damaged.
  void withOwnFile(const std::function<void(Database&)>& work);
  void forEachFile(const std::function<void(Database&)>& read);

  std::filesystem::path path_;
  Warn warn_;
  std::optional<Database> own_;
  bool hasWarned_ = false;
};

}  // namespace lw
