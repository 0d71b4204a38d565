#include "measure/observation.h"

#include <fmt/format.h>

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

/// The start of the names of a region's files.
std::string regionOf(const fs::path& file) {
  const std::string name = file.filename();
  return name.substr(0, name.find('.'));
}

Descriptor readDescriptor(const fs::path& path) {
  const std::string text = readFile(path);
  if (!text.ends_with('}'))
    throw InputError(
        fmt::format("the program could not write {}; is the disk full?", path.string()));
  return parseDescriptor(text);
}

void addCounters(const fs::path& path, ObservedRegion& result) {
  const std::string counters = readFile(path);
  const Region& region = result.descriptor.region;
  const size_t slotBytes = region.slotCount() * sizeof(Value);
  if (counters.size() != LW_SIZE_CLASSES * (sizeof(lw_tally) + slotBytes))
    throw InputError(fmt::format("{}:{}: the region's counters are damaged; is the disk full?",
                                 region.file, region.line));

  const char* firstCalls = counters.data() + LW_SIZE_CLASSES * sizeof(lw_tally);
  for (int sizeClass = 0; sizeClass < LW_SIZE_CLASSES; ++sizeClass) {
    lw_tally tally;
    std::memcpy(&tally, counters.data() + sizeClass * sizeof tally, sizeof tally);
    // A call is counted when its kernel returns, and the program may be stopped before that.
    if (!tally.captured && std::ranges::count(tally.calls, 0) == LW_OUTCOMES) continue;
    auto seen = std::ranges::lower_bound(result.classes, sizeClass, {}, &ObservedClass::sizeClass);
    if (seen == result.classes.end() || seen->sizeClass != sizeClass)
      seen = result.classes.insert(seen, {sizeClass});
    for (size_t i = 0; i < LW_OUTCOMES; ++i) seen->tally.outcomes[i] += tally.calls[i];
    seen->tally.seconds += 1e-9 * tally.nanoseconds;
    seen->tally.compared += tally.compared;
    seen->tally.differed += tally.differed;
    if (tally.threads && !seen->threads) {
      std::vector<Value> slots(region.slotCount());
      std::copy_n(firstCalls + sizeClass * slotBytes, slotBytes,
                  reinterpret_cast<char*>(slots.data()));
      seen->sizes = sizesOf(region, slots);
      seen->threads = tally.threads;
    }
    if (tally.captured)
      seen->capture = path.parent_path() / fmt::format("{}.{}.capture", regionOf(path), sizeClass);
  }
}

std::string textOf(const lw_value& value, Type type) {
  if (isFloat(type))
    return type == Type::F32 ? fmt::to_string(value.f32) : fmt::to_string(value.f64);
  const int spare = 64 - 8 * bytesOf(type);
  return isUnsigned(type) ? fmt::to_string(static_cast<uint64_t>(value.i))
                          : fmt::to_string(value.i << spare >> spare);
}

Difference readDifference(const fs::path& path, const Region& region) {
  const std::string bytes = readFile(path);
  lw_difference found{};
  std::vector<Value> slots(region.slotCount());
  if (bytes.size() != sizeof found + slots.size() * sizeof(Value))
    throw InputError(fmt::format("{}:{}: a difference was found but not saved; is the disk full?",
                                 region.file, region.line));
  std::memcpy(&found, bytes.data(), sizeof found);
  bytes.copy(reinterpret_cast<char*>(slots.data()), bytes.size() - sizeof found, sizeof found);

  std::string element;
  Type type{};
  if (found.slot < std::ssize(region.scalars)) {
    element = region.scalars.at(found.slot).name;
    type = region.scalars[found.slot].type;
  } else {
    const Array& array = region.arrays.at(found.slot - region.scalars.size());
    element = array.name;
    if (array.rowPointers) element += fmt::format("[{}]", found.row / array.strides.at(0).bits);
    element += fmt::format("[{}]", found.element);
    type = array.element;
  }
  return {found.time,
          element,
          textOf(found.want, type),
          textOf(found.got, type),
          found.may_be_rounding != 0,
          sizesOf(region, slots)};
}

/// Open MPI takes only variables of its own to other hosts.
void setForAllRanks(Command& command, const std::string& name, const std::string& value) {
  command.environment[name] = command.environment["OMPI_" + name] = value;
}

}  // namespace

int64_t Tally::calls() const { return std::accumulate(outcomes.begin(), outcomes.end(), 0L); }

Tally& Tally::operator+=(const Tally& other) {
  for (size_t i = 0; i < outcomes.size(); ++i) outcomes[i] += other.outcomes[i];
  seconds += other.seconds;
  compared += other.compared;
  differed += other.differed;
  return *this;
}

Tally ObservedRegion::total() const {
  Tally sum;
  for (const ObservedClass& seen : classes) sum += seen.tally;
  return sum;
}

Command observed(Command command, const fs::path& folder, bool captureInputs) {
  const bool copies = captureInputs || command.environment.contains("LOOPWRIGHT_VERIFY");
  setForAllRanks(command, "LOOPWRIGHT_OBSERVE", fs::absolute(folder));
  setForAllRanks(command, "LOOPWRIGHT_CAPTURE_MB", copies ? captureMegabytes() : "0");
  return command;
}

Command verified(Command command, int tolerance) {
  setForAllRanks(command, "LOOPWRIGHT_VERIFY", std::to_string(tolerance));
  return command;
}

std::vector<ObservedRegion> readObservations(const fs::path& folder) {
  std::map<std::string, ObservedRegion> byName;
  for (const fs::directory_entry& file : fs::directory_iterator(folder)) {
    const fs::path& path = file.path();
    if (path.extension() != ".counters") continue;
    const auto [region, isNew] = byName.try_emplace(regionOf(path));
    if (isNew)
      region->second.descriptor = readDescriptor(fs::path(path).replace_extension("region"));
    addCounters(path, region->second);
  }
  std::vector<ObservedRegion> regions;
  for (auto& [name, region] : byName) {
    if (region.total().differed)
      region.difference =
          readDifference(folder / (name + ".0.difference"), region.descriptor.region);
    if (!region.classes.empty()) regions.push_back(std::move(region));
  }
  std::ranges::sort(regions, std::greater(),
                    [](const ObservedRegion& region) { return region.total().seconds; });
  return regions;
}

}  // namespace lw
