#include "store/trial_cache.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <sstream>

namespace lw {
namespace {

namespace fs = std::filesystem;
using Values = std::map<std::string, int64_t>;

/// A file's name holds the version of its tables, so that releases can share a folder.
constexpr std::string_view kEnding = ".v1.sqlite";
constexpr size_t kMostHosts = 16;
constexpr double kMostTrials = 50'000;

constexpr const char* kTable = R"(CREATE TABLE IF NOT EXISTS trials (
    shape TEXT, form TEXT, machine TEXT, sizes TEXT, threads INTEGER, work REAL,
    script TEXT, decisions TEXT, settings TEXT, estimated_seconds REAL, ratio REAL,
    UNIQUE (shape, form, machine, sizes, threads, script)))";

/// A line for each knob.
std::string toText(const Values& values) {
  std::string text;
  for (const auto& [knob, value] : values) text += fmt::format("{} {}\n", value, knob);
  return text;
}

Values valuesIn(const std::string& text) {
  Values values;
  std::istringstream lines(text);
  int64_t value = 0;
  for (std::string knob; std::getline(lines >> value >> std::ws, knob);) values[knob] = value;
  return values;
}

std::vector<Database::Cell> keyOf(const TrialSubject& subject) {
  return {subject.shape, subject.form, subject.machine, subject.sizes, 1.0 * subject.threads};
}

/// Ten times the work is as far as twice the threads, or as another processor.
double distance(const TrialSubject& a, const TrialSubject& b) {
  return (a.form != b.form ? 1.5 : 0) + (a.machine != b.machine ? 1 : 0) +
         std::abs(std::log2(1.0 * a.threads / b.threads)) +
         std::abs(std::log10((a.work + 1) / (b.work + 1)));
}

}  // namespace

TrialCache::TrialCache(const fs::path& folder, const std::string& host, Warn warn)
    : path_(folder / (fs::path(host).filename().string() + std::string(kEnding))),
      warn_(std::move(warn)) {
  withOwnFile([](Database& file) {
    file.run("DELETE FROM trials WHERE rowid < (SELECT max(rowid) FROM trials) - ?", {kMostTrials});
  });
}

void TrialCache::open() {
  Database file(path_, true);
  // A write-ahead log needs shared memory, which network file systems lack. Without syncing, a
  // process that is killed still loses nothing.
  file.run("PRAGMA journal_mode = TRUNCATE");
  file.run("PRAGMA synchronous = OFF");
  file.run(kTable);
  own_ = std::move(file);
}

void TrialCache::withOwnFile(const std::function<void(Database&)>& work) {
  for (const bool isRetry : {false, true}) {
    try {
      if (!own_) open();
      return work(*own_);
    } catch (const DatabaseError& error) {
      own_.reset();
      if (isRetry || !error.isDamage) {
        if (!std::exchange(hasWarned_, true))
          warn_(fmt::format("the trial cache {} cannot be used: {}", path_.string(), error.what()));
        return;
      }
      const fs::path aside = path_.string() + ".damaged";
      std::error_code failure;
      fs::rename(path_, aside, failure);
      if (!failure)
        warn_(fmt::format("the trial cache is damaged ({}); it is now {}, and a new one is begun",
                          error.what(), aside.string()));
    }
  }
}

void TrialCache::forEachFile(const std::function<void(Database&)>& read) {
  withOwnFile(read);
  std::multimap<fs::file_time_type, fs::path, std::greater<>> others;
  std::error_code failure;
  for (const fs::directory_entry& file : fs::directory_iterator(path_.parent_path(), failure))
    if (file.path() != path_ && file.path().string().ends_with(kEnding))
      others.emplace(file.last_write_time(failure), file.path());
  while (others.size() > kMostHosts) others.erase(std::prev(others.end()));
  for (const auto& [time, path] : others) {
    try {
      Database file(path, false);
      read(file);
    } catch (const DatabaseError&) {
      continue;  // Its host may be writing it, and will mend it if it is damaged.
    }
  }
}

void TrialCache::add(const TrialSubject& subject, const TrialRecord& record) {
  TrialSubject place = subject;
  if (record.isConverted) place.machine += "\nconverted from another node";
  std::vector<Database::Cell> values = keyOf(place);
  values.insert(values.end(), {subject.work, toString(record.script), toText(record.decisions),
                               toText(record.settings), record.estimatedSeconds, record.ratio});
  withOwnFile([&](Database& file) {
    file.run("INSERT OR REPLACE INTO trials VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", values);
  });
}

std::vector<TrialRecord> TrialCache::resultsFor(const TrialSubject& subject) {
  std::map<std::string, TrialRecord> byScript;
  forEachFile([&](Database& file) {
    for (const auto& [texts, numbers] :
         file.run("SELECT script, decisions, settings, estimated_seconds, ratio FROM trials WHERE "
                  "shape = ? AND form = ? AND machine = ? AND sizes = ? AND threads = ?",
                  keyOf(subject))) {
      if (!(numbers[3] > 0 && std::isfinite(numbers[3]) && numbers[4] > 0)) continue;
      byScript.try_emplace(texts[0], parseScript(texts[0]), valuesIn(texts[1]), valuesIn(texts[2]),
                           numbers[3], numbers[4]);
    }
  });
  std::vector<TrialRecord> records;
  records.reserve(byScript.size());
  for (auto& [script, record] : byScript) records.push_back(std::move(record));
  return records;
}

std::vector<TrialRecord> TrialCache::hearsayFor(const TrialSubject& subject) {
  std::optional<TrialSubject> nearest;
  double least = INFINITY;
  forEachFile([&](Database& file) {
    for (const auto& [texts, numbers] :
         file.run("SELECT form, machine, sizes, threads, max(work), count(*) FROM trials WHERE "
                  "shape = ? GROUP BY 1, 2, 3, 4 HAVING count(*) > 1",
                  {subject.shape})) {
      const TrialSubject other{
          texts[0], subject.shape, texts[1], texts[2], static_cast<int>(numbers[3]), numbers[4]};
      // A handful of trials say little, however near they are.
      const double gap = distance(subject, other) + 8 / numbers[5];
      if (keyOf(other) == keyOf(subject) || !(gap < least)) continue;
      nearest = other;
      least = gap;
    }
  });
  return nearest ? resultsFor(*nearest) : std::vector<TrialRecord>();
}

}  // namespace lw
