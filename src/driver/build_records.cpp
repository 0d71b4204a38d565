#include "driver/build_records.h"

#include <fmt/core.h>

#include <algorithm>

#include "driver/user_cache.h"
#include "support/hash.h"

namespace lw {
namespace {

namespace fs = std::filesystem;

/// Its name changes with the order of a record's words.
constexpr const char* kFolder = "outputs-1";

/// In ASCII, since a descriptor keeps only those bytes of a name that are valid UTF-8.
std::string placeOf(const Region& region) {
  std::string place = fmt::format("{}:{}", region.file, region.line);
  std::erase_if(place, [](unsigned char c) { return c > 0x7f; });
  return place;
}

std::string withoutConditions(EntryKey key) {
  key.threads = key.sizeClass = 0;
  return toString(key);
}

/// Gains and comments do not count, since they change no code.
std::string digestOf(const BuildRecord& record) {
  const std::optional<fs::path> file = record.schedules();
  if (!file) return stableHash("");
  std::string text = *file;
  for (const Entry& entry : readUsableSchedules(*file).entries)
    if (std::ranges::count(record.sites, withoutConditions(entry.key), &BuildRecord::Site::key))
      text += fmt::format("{} {}\n{}", toString(entry.key), entry.team, toString(entry.script));
  return stableHash(text);
}

bool isWithin(const fs::path& inner, const fs::path& outer) {
  return std::ranges::mismatch(outer, inner).in1 == outer.end();
}

std::string toText(const BuildRecord& record) {
  Words words = {record.output, record.source, record.folder, record.namedSchedules, record.digest};
  for (const auto& [place, key] : record.sites) words.insert(words.end(), {place, key});
  return joinArguments(words);
}

std::optional<BuildRecord> fromText(std::string_view text) {
  const Words words = splitArguments(text);
  if (words.size() < 7 || words.size() % 2 == 0) return std::nullopt;
  BuildRecord record{words[0], words[1], words[2], words[3], words[4]};
  record.sites.reserve(words.size() / 2);
  for (size_t at = 5; at < words.size(); at += 2)
    record.sites.push_back({words[at], words[at + 1]});
  return record;
}

/// Reads a folder of records, and removes those that are of no more use.
void sift(const fs::path& folder, std::vector<BuildRecord>& records) {
  std::error_code failure;
  for (const fs::directory_entry& file : fs::directory_iterator(folder, failure)) {
    try {
      std::optional<BuildRecord> record = fromText(readFile(file));
      if (!record) continue;  // Another build may be writing it.
      if (fs::is_regular_file(record->output, failure) && fs::exists(record->source, failure))
        records.push_back(std::move(*record));
      else
        fs::remove(file, failure);
    } catch (const InputError&) {
      continue;  // Another build has removed it.
    }
  }
}

}  // namespace

std::optional<fs::path> BuildRecord::schedules() const {
  if (namedSchedules.empty()) return findSchedulesFile(source);
  std::error_code absent;
  return fs::exists(namedSchedules, absent) ? std::optional(namedSchedules) : std::nullopt;
}

bool BuildRecord::holds(const Region& region) const {
  // Every checkout of a project has the same relative paths.
  const fs::path here = fs::current_path();
  return std::ranges::count(sites, placeOf(region), &Site::place) > 0 &&
         (region.file.starts_with('/') || isWithin(folder, here) || isWithin(here, folder));
}

bool BuildRecord::isStale() const { return digestOf(*this) != digest; }

std::optional<BuildRecord> recordOf(const Options& options, const CompilerCall& call,
                                    const SourceFile& source, const Translation& translation) {
  const std::optional<fs::path> output = call.outputOf(source);
  if (!output) return std::nullopt;
  BuildRecord record{fs::absolute(*output), fs::absolute(source.path), fs::current_path(),
                     options.schedules ? fs::absolute(*options.schedules) : ""};
  for (const RegionPlan& plan : translation.plans)
    for (const Toolchain& toolchain : toolchainsFor(options, translation.toolchain))
      if (plan.fate == RegionPlan::Fate::Taken)
        record.sites.push_back({placeOf(plan.form.schedule.model->region),
                                toString(keyFor(plan.form.hash, toolchain, 0, 0))});
  if (record.sites.empty()) return std::nullopt;
  if (options.pick.kind == Pick::Kind::Best) record.digest = digestOf(record);
  return record;
}

void keep(const BuildRecord& record) {
  // Records lie in 256 folders, and each new one clears out its own, so that they do not pile up.
  const std::string name = stableHash(joinArguments({record.output, record.source}));
  const std::optional<fs::path> folder = cacheFolder(fs::path(kFolder) / name.substr(0, 2));
  if (!folder) return;
  try {
    writeFile(*folder / name, toText(record));
  } catch (const InputError&) {
    return;  // `tune` will say that the build must be forced.
  }
  std::vector<BuildRecord> others;
  sift(*folder, others);
}

std::vector<BuildRecord> keptRecords() {
  std::vector<BuildRecord> records;
  std::error_code failure;
  if (const std::optional<fs::path> root = cacheFolder(kFolder))
    for (const fs::directory_entry& folder : fs::directory_iterator(*root, failure))
      sift(folder, records);
  return records;
}

bool backDate(const BuildRecord& record) {
  // Some file systems keep only even seconds.
  constexpr std::chrono::seconds kMargin(2);
  std::error_code failure;
  const fs::file_time_type sourceTime = fs::last_write_time(record.source, failure);
  if (!failure) fs::last_write_time(record.output, sourceTime - kMargin, failure);
  return !failure;
}

}  // namespace lw
