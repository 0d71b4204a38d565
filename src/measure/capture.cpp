#include "measure/capture.h"

#include <algorithm>
#include <fstream>
#include <map>

#include "support/error.h"
#include "support/files.h"

namespace lw {
namespace {

static_assert(sizeof(Value) == sizeof(lw_value));

InputError incomplete() {
  return InputError("its input was not captured in full: is the disk full, or was the run killed?");
}

template <class T>
std::vector<T> readRecords(std::istream& file, int64_t count, uint64_t fileBytes) {
  if (count < 0 || static_cast<uint64_t>(count) > fileBytes / sizeof(T)) throw incomplete();
  std::vector<T> records(count);
  if (!file.read(reinterpret_cast<char*>(records.data()), count * sizeof(T))) throw incomplete();
  return records;
}

/// Whether the ranges and the pieces are such as the runtime writes.
bool isConsistent(const Capture& capture) {
  constexpr uint64_t kAddresses = uint64_t{1} << 62;
  uint64_t covered = 0;
  for (const Capture::Piece& piece : capture.pieces) {
    if (piece.begin < covered || piece.end <= piece.begin || piece.end > kAddresses) return false;
    covered = piece.end;
  }
  return std::ranges::all_of(capture.ranges, [&](const lw_range& range) {
    return range.begin < range.end && range.end <= kAddresses &&
           (range.flags & LW_CELL || (range.slot >= 0 && range.slot < std::ssize(capture.slots)));
  });
}

template <class T>
void append(std::string& bytes, const std::vector<T>& records) {
  bytes.append(reinterpret_cast<const char*>(records.data()), records.size() * sizeof(T));
}

/// All that stands before the pieces.
std::string startOf(const Capture& capture) {
  std::string file;
  append<lw_capture_header>(file, {{LW_FORMAT_VERSION, LW_CAPTURE_COMPLETE,
                                    std::ssize(capture.slots), std::ssize(capture.ranges),
                                    std::ssize(capture.pieces), capture.threads, capture.work}});
  append(file, capture.slots);
  append(file, capture.ranges);
  return file;
}

}  // namespace

Capture readCapture(const std::filesystem::path& path) {
  std::error_code absent;
  const uint64_t fileBytes = std::filesystem::file_size(path, absent);
  std::ifstream file(path, std::ios::binary);
  const lw_capture_header header = readRecords<lw_capture_header>(file, 1, fileBytes)[0];
  if (header.status == LW_CAPTURE_UNFINISHED) throw incomplete();
  if (header.version != LW_FORMAT_VERSION)
    throw InputError("the program was built by another version of loopwright; rebuild it");
  if (header.status == LW_CAPTURE_TOO_LARGE)
    throw InputError(
        "its input is too large to capture; use a smaller run, or raise LOOPWRIGHT_CAPTURE_MB");

  Capture capture{path, static_cast<int>(header.threads), header.work};
  capture.slots = readRecords<Value>(file, header.slots, fileBytes);
  capture.ranges = readRecords<lw_range>(file, header.ranges, fileBytes);
  for (int64_t i = 0; i < header.pieces; ++i) {
    const auto [begin, end] = readRecords<lw_piece>(file, 1, fileBytes)[0];
    const int64_t offset = file.tellg();
    if (end - begin > fileBytes - offset) throw incomplete();
    capture.pieces.push_back({begin, end, offset});
    file.seekg(static_cast<int64_t>(end - begin), std::ios::cur);
  }
  if (!isConsistent(capture)) throw InputError("its captured input is damaged");
  return capture;
}

void writeCapture(const Capture& capture, const std::vector<std::string>& bytes) {
  std::string file = startOf(capture);
  for (size_t i = 0; i < capture.pieces.size(); ++i) {
    append<lw_piece>(file, {{capture.pieces[i].begin, capture.pieces[i].end}});
    file += bytes.at(i);
  }
  writeFile(capture.path, file);
}

void writeRevision(const Capture& revised, const std::filesystem::path& path) {
  std::error_code failure;
  std::filesystem::copy_file(revised.path, path, failure);
  const std::string start = startOf(revised);
  std::fstream file(path, std::ios::in | std::ios::out | std::ios::binary);
  if (failure || !file.write(start.data(), std::ssize(start)).flush())
    throw InputError("cannot write " + path.string());
}

double bytesReached(const Capture& capture, int flags) {
  std::multimap<uint64_t, uint64_t> sorted;
  for (const lw_range& range : capture.ranges)
    if ((range.flags & flags) == flags) sorted.emplace(range.begin, range.end);
  double bytes = 0;
  uint64_t covered = 0;
  for (const auto& [begin, end] : sorted) {
    if (end > covered) bytes += end - std::max(begin, covered);
    covered = std::max(covered, end);
  }
  return bytes;
}

Sizes sizesOf(const Region& region, const std::vector<Value>& slots) {
  Sizes sizes;
  for (size_t slot = 0; slot < region.scalars.size() && slot < slots.size(); ++slot) {
    const Scalar& scalar = region.scalars[slot];
    if (!isFloat(scalar.type) && !scalar.written) sizes[scalar.name] = slots[slot].i;
  }
  return sizes;
}

}  // namespace lw
