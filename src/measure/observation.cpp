#include "measure/observation.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <numeric>

#include "support/error.h"
#include "support/files.h"

namespace lw {
namespace {

namespace fs = std::filesystem;

std::string captureMegabytes() {
  const char* setting = std::getenv("LOOPWRIGHT_CAPTURE_MB");
  if (!setting || !*setting) return "4096";
  char* end = nullptr;
  const long megabytes = std::strtol(setting, &end, 10);
  if (*end || megabytes < 1 || megabytes > 1L << 30)
    throw UsageError(
        fmt::format("LOOPWRIGHT_CAPTURE_MB is '{}', not a size in megabytes", setting));
  return setting;
}

fs::path beside(fs::path path, const std::string& extension) {
  return path.replace_extension(extension);
}

ObservedRegion readRegion(const fs::path& countersPath, const std::string& counters) {
  ObservedRegion result{parseDescriptor(readFile(beside(countersPath, "region")))};
  const Region& region = result.descriptor.region;
  const size_t slotBytes = region.slotCount() * sizeof(Value);
  if (counters.size() != LW_SIZE_CLASSES * (sizeof(lw_tally) + slotBytes))
    throw InputError(fmt::format("{}:{}: the region's counters are damaged; is the disk full?",
                                 region.file, region.line));

  const char* firstCalls = counters.data() + LW_SIZE_CLASSES * sizeof(lw_tally);
  for (int sizeClass = 0; sizeClass < LW_SIZE_CLASSES; ++sizeClass) {
    lw_tally tally;
    std::memcpy(&tally, counters.data() + sizeClass * sizeof tally, sizeof tally);
    ObservedClass seen{sizeClass, {.seconds = 1e-9 * tally.nanoseconds}, tally.threads};
    std::ranges::copy(tally.calls, seen.tally.outcomes.begin());
    if (seen.tally.calls() == 0) continue;
    if (tally.threads) {
      std::vector<Value> slots(region.slotCount());
      std::copy_n(firstCalls + sizeClass * slotBytes, slotBytes,
                  reinterpret_cast<char*>(slots.data()));
      seen.sizes = sizesOf(region, slots);
    }
    if (tally.captured) seen.capture = beside(countersPath, fmt::format("capture{}", sizeClass));
    result.classes.push_back(std::move(seen));
  }
  return result;
}

}  // namespace

int64_t Tally::calls() const { return std::accumulate(outcomes.begin(), outcomes.end(), 0L); }

Tally ObservedRegion::total() const {
  Tally sum;
  for (const ObservedClass& seen : classes) {
    for (size_t i = 0; i < sum.outcomes.size(); ++i) sum.outcomes[i] += seen.tally.outcomes[i];
    sum.seconds += seen.tally.seconds;
  }
  return sum;
}

Command observed(Command command, const fs::path& folder, bool captureInputs) {
  command.environment["LOOPWRIGHT_OBSERVE"] = fs::absolute(folder);
  command.environment["LOOPWRIGHT_CAPTURE_MB"] = captureInputs ? captureMegabytes() : "0";
  return command;
}

std::vector<ObservedRegion> readObservations(const fs::path& folder) {
  std::vector<ObservedRegion> regions;
  for (const fs::directory_entry& file : fs::directory_iterator(folder)) {
    if (file.path().extension() != ".counters") continue;
    ObservedRegion region = readRegion(file.path(), readFile(file.path()));
    if (!region.classes.empty()) regions.push_back(std::move(region));
  }
  std::ranges::sort(regions, std::greater(),
                    [](const ObservedRegion& region) { return region.total().seconds; });
  return regions;
}

}  // namespace lw
