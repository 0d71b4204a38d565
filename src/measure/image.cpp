#include "measure/image.h"

#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <cmath>
#include <cstring>
#include <fstream>
#include <map>
#include <random>
#include <set>

#include "codegen/comparison.h"
#include "ir/uses.h"
#include "support/error.h"

namespace lw {
namespace {

constexpr uint64_t kHugePage = 2 << 20;
constexpr char kFiller = 0x5a;

uint64_t pageSize() { return sysconf(_SC_PAGESIZE); }
uint64_t pageStart(uint64_t address) { return address - address % pageSize(); }
uint64_t pageEnd(uint64_t address) { return pageStart(address + pageSize() - 1); }
uint64_t addressOf(const void* memory) { return reinterpret_cast<uint64_t>(memory); }

std::span<char> pagesOf(char* memory, size_t size) {
  const uint64_t begin = pageStart(addressOf(memory));
  return {memory - (addressOf(memory) - begin), pageEnd(addressOf(memory) + size) - begin};
}

InputError mappingError() {
  return InputError(fmt::format("cannot map the captured memory: {}", std::strerror(errno)));
}

InputError missingTable() { return InputError("the capture lacks a table of row pointers"); }

void protect(std::span<char> pages, int access) {
  if (mprotect(pages.data(), pages.size(), access) != 0) throw mappingError();
}

/// Pages that move as one.
struct Cluster {
  uint64_t begin = 0, end = 0;
  char* memory = nullptr;

  /// A pointer may lie anywhere, as long as what is reached through it lies here.
  char* moved(uint64_t address) const {
    return std::bit_cast<char*>(addressOf(memory) + (address - begin));
  }
};

std::span<const Capture::Piece> piecesWithin(const Capture& capture, uint64_t begin, uint64_t end) {
  return {std::ranges::upper_bound(capture.pieces, begin, {}, &Capture::Piece::end),
          std::ranges::lower_bound(capture.pieces, end, {}, &Capture::Piece::begin)};
}

uint64_t entryOf(const Capture& capture, const lw_range& row) {
  return addressOf(capture.slots.at(row.slot).p) + row.row * sizeof(void*);
}

/// The pointer through which a range is reached.
uint64_t originOf(const Capture& capture, const lw_range& range, std::istream& file) {
  if (range.row == LW_WHOLE) return addressOf(capture.slots.at(range.slot).p);
  const uint64_t entry = entryOf(capture, range);
  uint64_t row = 0;
  for (const Capture::Piece& piece : piecesWithin(capture, entry, entry + 1)) {
    file.seekg(static_cast<int64_t>(piece.offset + entry - piece.begin));
    file.read(reinterpret_cast<char*>(&row), sizeof row);
  }
  return row;
}

/// All that is reached through one pointer stays together, and so does all that shares a page.
std::vector<Cluster> clustersOf(const std::vector<lw_range>& ranges,
                                const std::vector<uint64_t>& origins) {
  std::map<uint64_t, Cluster> byOrigin;
  for (size_t i = 0; i < ranges.size(); ++i) {
    Cluster& hull = byOrigin.try_emplace(origins[i], Cluster{UINT64_MAX, 0}).first->second;
    hull.begin = std::min(hull.begin, pageStart(ranges[i].begin));
    hull.end = std::max(hull.end, pageEnd(ranges[i].end));
  }
  std::multimap<uint64_t, uint64_t> hulls;
  for (const auto& [origin, hull] : byOrigin) hulls.emplace(hull.begin, hull.end);
  std::vector<Cluster> clusters;
  for (const auto& [begin, end] : hulls) {
    if (clusters.empty() || clusters.back().end <= begin) clusters.push_back({begin, end});
    clusters.back().end = std::max(clusters.back().end, end);
  }
  return clusters;
}

/// Gives the cluster inaccessible memory with a spare page on each side, and returns the mapping.
std::span<char> reserve(Cluster& cluster) {
  const uint64_t size = cluster.end - cluster.begin;
  const uint64_t alignment = size >= kHugePage ? kHugePage : pageSize();
  const uint64_t total = size + alignment + pageSize();
  void* mapping =
      mmap(nullptr, total, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapping == MAP_FAILED) throw mappingError();
  char* first = static_cast<char*>(mapping) + pageSize();
  cluster.memory = first + (cluster.begin - addressOf(first)) % alignment;
  return {static_cast<char*>(mapping), total};
}

/// Zeros, infinities and NaNs mean too much to be changed.
template <class Real>
void nudgeElements(std::span<char> bytes, std::minstd_rand& random) {
  for (size_t offset = 0; offset + sizeof(Real) <= bytes.size(); offset += sizeof(Real)) {
    Real value = 0;
    std::memcpy(&value, &bytes[offset], sizeof value);
    if (std::isnormal(value)) bytes[offset] ^= static_cast<char>(random() >> 8 & 1);
  }
}

std::string_view bytesOf(const Value& value, Type type) {
  return {reinterpret_cast<const char*>(&value), static_cast<size_t>(bytesOf(type))};
}

/// The first element of each array that a call may reach, and how many follow from there.
std::vector<Value> spansOf(const Region& region, const Capture& capture) {
  std::vector<Value> spans;
  for (size_t a = 0; a < region.arrays.size(); ++a) {
    const size_t slot = region.arraySlot(a);
    const uint64_t base = addressOf(capture.slots[slot].p);
    const int64_t size = lw::bytesOf(region.arrays[a].element);
    int64_t first = INT64_MAX, end = INT64_MIN;
    for (const lw_range& range : capture.ranges) {
      if (std::cmp_not_equal(range.slot, slot) || range.row != LW_WHOLE) continue;
      first = std::min(first, static_cast<int64_t>(range.begin - base) / size);
      end = std::max(end, static_cast<int64_t>(range.end - base) / size);
    }
    spans.push_back({.i = first < end ? first : 0});
    spans.push_back({.i = first < end ? end - first : 0});
  }
  return spans;
}

}  // namespace

Image::Image(const Region& region, const Capture& capture, bool nudge)
    : region_(region), initialSlots_(capture.slots) {
  const auto isOfAnArray = [&](const lw_range& range) {
    return range.flags & LW_CELL ||
           std::cmp_less(range.slot - region.arraySlot(0), region.arrays.size());
  };
  if (capture.slots.size() != region.slotCount() ||
      !std::ranges::all_of(capture.ranges, isOfAnArray))
    throw InputError("the capture belongs to another region");
  place(capture);
  load(capture, nudge);
  seal();
  readsOutputs_ = readsWhatItWrites();
  std::ranges::copy(spansOf(region, capture), std::back_inserter(initialSlots_));
  slots_ = initialSlots_;
}

Image::Mappings::~Mappings() {
  for (const std::span<char> mapping : *this) munmap(mapping.data(), mapping.size());
}

void Image::place(const Capture& capture) {
  // Cells matter only to the guard: a kernel works on its copies of the scalars.
  std::vector<lw_range> ranges = capture.ranges;
  std::erase_if(ranges, [](const lw_range& range) { return range.flags & LW_CELL; });
  std::ifstream file(capture.path, std::ios::binary);
  std::vector<uint64_t> origins(ranges.size());
  std::ranges::transform(ranges, origins.begin(),
                         [&](const lw_range& range) { return originOf(capture, range, file); });

  std::vector<Cluster> clusters = clustersOf(ranges, origins);
  for (Cluster& cluster : clusters) mappings_.push_back(reserve(cluster));
  const auto clusterAt = [&](uint64_t address) -> const Cluster& {
    const auto found = std::ranges::upper_bound(clusters, address, {}, &Cluster::end);
    if (found == clusters.end() || address < found->begin) throw missingTable();
    return *found;
  };

  for (size_t i = 0; i < ranges.size(); ++i) {
    const lw_range& range = ranges[i];
    const Cluster& cluster = clusterAt(range.begin);
    if (range.row == LW_WHOLE) {
      initialSlots_[range.slot].p = cluster.moved(origins[i]);
    } else {
      const uint64_t entry = entryOf(capture, range);
      rows_.emplace_back(clusterAt(entry).moved(entry), cluster.moved(origins[i]));
    }
    const Array& array = region_.arrays.at(range.slot - region_.arraySlot(0));
    for (const Capture::Piece& piece : piecesWithin(capture, range.begin, range.end)) {
      const uint64_t begin = std::max(piece.begin, range.begin);
      segments_.push_back(
          {.memory = cluster.moved(begin),
           .size = std::min(piece.end, range.end) - begin,
           .fileOffset = static_cast<int64_t>(piece.offset + begin - piece.begin),
           .array = &array,
           .isTable = array.rowPointers && range.row == LW_WHOLE,
           .written = (range.flags & LW_WRITTEN) != 0,
           .pitch = begin == range.begin ? static_cast<size_t>(pitchOf(region_, array)) : 1});
    }
  }
}

void Image::load(const Capture& capture, bool nudge) {
  for (const Segment& segment : segments_) {
    const std::span<char> pages = pagesOf(segment.memory, segment.size);
    protect(pages, PROT_READ | PROT_WRITE);
    std::ranges::fill(pages.first(pageSize()), kFiller);
    std::ranges::fill(pages.last(pageSize()), kFiller);
  }
  std::ifstream file(capture.path, std::ios::binary);
  std::minstd_rand random;
  for (const Segment& segment : segments_) {
    if (!file.seekg(segment.fileOffset).read(segment.memory, segment.size))
      throw InputError(fmt::format("cannot read {}", capture.path.string()));
    if (!nudge || segment.isTable) continue;
    const std::span bytes(segment.memory, segment.size);
    if (segment.array->element == Type::F32) nudgeElements<float>(bytes, random);
    if (segment.array->element == Type::F64) nudgeElements<double>(bytes, random);
  }
  std::vector<Segment> tables;
  std::ranges::copy_if(segments_, std::back_inserter(tables), &Segment::isTable);
  for (const auto& [entry, row] : rows_) {
    const uint64_t address = addressOf(entry);
    const auto holdsEntry = [&](const Segment& table) {
      return table.size >= sizeof(void*) &&
             address - addressOf(table.memory) <= table.size - sizeof(void*);
    };
    if (std::ranges::none_of(tables, holdsEntry)) throw missingTable();
    std::memcpy(entry, static_cast<const void*>(&row), sizeof row);
  }
}

void Image::seal() {
  std::multimap<char*, char*> written;
  for (Segment& segment : segments_) {
    protect(pagesOf(segment.memory, segment.size), PROT_READ);
    if (!segment.written) continue;
    segment.before.assign(segment.memory, segment.size);
    written.emplace(segment.memory, segment.memory + segment.size);
  }

  const auto keep = [&](char* begin, char* end) {
    if (begin < end) margins_.push_back({begin, std::string(begin, end)});
  };
  char* covered = nullptr;  // Below this, every writable byte is in a range or in a margin.
  for (auto next = written.begin(); next != written.end();) {
    const auto [begin, end] = *next++;
    const std::span<char> pages = pagesOf(begin, end - begin);
    protect(pages, PROT_READ | PROT_WRITE);
    keep(std::max(covered, pages.data()), begin);
    covered = std::max(covered, end);
    char* limit = pages.data() + pages.size();
    if (next != written.end()) limit = std::min(limit, next->first);
    keep(covered, limit);
    covered = std::max(covered, limit);
  }
}

bool Image::readsWhatItWrites() const {
  std::set<const Array*> read;
  for (const Array& array : region_.arrays)
    if (firstUse(region_.body, array.name) == FirstUse::Read) read.insert(&array);
  std::multimap<char*, const Segment*> sorted;
  for (const Segment& segment : segments_) sorted.emplace(segment.memory, &segment);
  char *readEnd = nullptr, *writtenEnd = nullptr;
  for (const auto& [begin, segment] : sorted) {
    if (read.contains(segment->array)) readEnd = std::max(readEnd, begin + segment->size);
    if (segment->written) writtenEnd = std::max(writtenEnd, begin + segment->size);
    if (begin < std::min(readEnd, writtenEnd)) return true;
  }
  return false;
}

std::vector<Output> Image::outputs() const {
  std::vector<Output> outputs;
  for (size_t slot = 0; slot < region_.scalars.size(); ++slot) {
    const Scalar& scalar = region_.scalars[slot];
    if (scalar.written && scalar.liveOut)
      outputs.push_back({scalar.name, scalar.type, bytesOf(initialSlots_[slot], scalar.type),
                         bytesOf(slots_[slot], scalar.type)});
  }
  for (const Segment& segment : segments_)
    if (segment.written)
      outputs.push_back({segment.array->name, segment.array->element, segment.before,
                         std::string_view(segment.memory, segment.size), segment.pitch});
  return outputs;
}

void Image::restore() {
  std::ranges::copy(initialSlots_, slots_.begin());
  if (!readsOutputs_) return;
  for (const Segment& segment : segments_) segment.before.copy(segment.memory, segment.size);
}

bool Image::marginsAreIntact() const {
  return std::ranges::all_of(margins_, [](const Margin& margin) {
    return std::string_view(margin.memory, margin.before.size()) == margin.before;
  });
}

}  // namespace lw
