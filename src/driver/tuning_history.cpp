#include "driver/tuning_history.h"

#include <fmt/chrono.h>

#include <algorithm>
#include <map>

#include "driver/user_cache.h"
#include "report/excerpt.h"
#include "support/error.h"
#include "support/hash.h"

namespace lw {
namespace {

namespace fs = std::filesystem;

constexpr const char* kFolder = "tunings";

bool areInLine(const fs::path& a, const fs::path& b) {
  const auto [restOfA, restOfB] = std::ranges::mismatch(a, b);
  return restOfA == a.end() || restOfB == b.end();
}

}  // namespace

LogKeeper::LogKeeper(std::string command, std::function<void(const std::string&)> warn)
    : log_{std::move(command), fmt::format("{:%F %R %Z}", fmt::localtime(std::time(nullptr))),
           fs::current_path()},
      warn_(std::move(warn)) {}

void LogKeeper::add(const Region& region, const fs::path& source, SearchLog search) {
  search.source = excerptOf(region, source);
  log_.searches.push_back(std::move(search));
  try {
    if (const std::optional<fs::path> folder = cacheFolder(kFolder))
      writeTuningLog(*folder / (stableHash(log_.folder) + ".json"), log_);
  } catch (const InputError& error) {
    warn_(std::string("`report` will not show this search: ") + error.what());
  }
}

TuningLog lastTuning() {
  const fs::path here = fs::current_path();
  std::multimap<fs::file_time_type, fs::path, std::greater<>> files;
  std::error_code failure;
  for (const auto& file : fs::directory_iterator(cacheFolder(kFolder).value_or(""), failure))
    if (file.path().extension() == ".json") files.emplace(file.last_write_time(failure), file);
  for (const auto& [time, file] : files) {
    const bool isOurs = file.stem() == stableHash(here.string());
    try {
      if (TuningLog log = readTuningLog(file); isOurs || areInLine(log.folder, here)) return log;
    } catch (const InputError&) {
      if (isOurs) throw;
    }
  }
  throw InputError("nothing has been tuned in this folder; run `loopwright tune` first");
}

}  // namespace lw
