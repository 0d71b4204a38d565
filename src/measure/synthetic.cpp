#include "measure/synthetic.h"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <map>
#include <random>
#include <set>

namespace lw {
namespace {

/// A value or a difference up to this is taken to be an offset, not a size.
constexpr int64_t kSmall = 3;
constexpr uint64_t kMaxBytes = 256 << 20;

/// `shrunk` maps all lesser sizes to their new values.
int64_t shrinkSize(int64_t size, const std::map<int64_t, int64_t>& shrunk, double exponent) {
  const auto [previous, previousShrunk] = *shrunk.rbegin();
  for (const auto& [factor, factorShrunk] : shrunk)
    if (size % factor == 0 && size / factor > kSmall && shrunk.contains(size / factor))
      return factorShrunk * shrunk.at(size / factor);
  if (size - previous <= kSmall) return previousShrunk + size - previous;
  const auto power = static_cast<int64_t>(std::pow(static_cast<double>(size), exponent));
  return std::min(size, std::max(power, previousShrunk + 1) | 1);
}

/// Only tables of row pointers and kept arrays are real memory, since a survey reads nothing else.
/// Everything else lies far apart, above all real addresses.
class Layout {
 public:
  Layout(const Region& region, Capture& capture, const std::set<size_t>& kept)
      : capture_(capture), kept_(kept) {
    for (size_t slot = region.arraySlot(0); slot < region.slotCount(); ++slot)
      if (!kept.contains(slot))
        capture.slots[slot].i = (int64_t{1} << 58) + (static_cast<int64_t>(slot) << 42);
    for (size_t i = 0; i < region.arrays.size(); ++i) {
      if (!region.arrays[i].rowPointers || kept.contains(region.arraySlot(i))) continue;
      Value& base = capture.slots[region.arraySlot(i)];
      std::vector<Value>& table = tables_[region.arraySlot(i)];
      for (int64_t row = 0; row < kRows; ++row) table.push_back({.i = base.i + (row << 24)});
      base.p = &table[kRows / 2];
    }
  }

  bool isReal(const lw_range& range) const {
    return kept_.contains(range.slot) || (range.row == LW_WHOLE && tables_.contains(range.slot));
  }

  std::string realBytes(const lw_range& range) const {
    const Value& base = capture_.slots[range.slot];
    return {static_cast<const char*>(base.p) + static_cast<int64_t>(range.begin - base.i),
            range.end - range.begin};
  }

  /// Moves each array and row against a guard page. The capture must then be surveyed again.
  void pushToPageEdges(bool atEnd) {
    std::map<Value*, uint64_t> edges;
    for (const lw_range& range : capture_.ranges) {
      if (isReal(range)) continue;
      Value* origin = range.row == LW_WHOLE ? &capture_.slots[range.slot]
                                            : &tables_.at(range.slot).at(kRows / 2 + range.row);
      uint64_t& edge = edges.try_emplace(origin, range.begin).first->second;
      edge = atEnd ? std::max(edge, range.end) : std::min(edge, range.begin);
    }
    for (const auto& [origin, edge] : edges) origin->i -= edge % sysconf(_SC_PAGESIZE);
  }

 private:
  static constexpr int64_t kRows = 1 << 16;

  Capture& capture_;
  const std::set<size_t>& kept_;
  std::map<size_t, std::vector<Value>> tables_;
};

/// Never zero, and too small to overflow.
std::string randomElements(Type type, size_t size, bool bothSigns, std::minstd_rand& random) {
  std::string bytes(size, 0);
  std::uniform_real_distribution<double> magnitude(0.25, 1.25);
  for (size_t offset = 0; offset + bytesOf(type) <= size; offset += bytesOf(type)) {
    const double sign = bothSigns && !isUnsigned(type) && (random() >> 8 & 1) ? -1 : 1;
    const double number = sign * magnitude(random);
    const Value value = type == Type::F64   ? Value{.f64 = number}
                        : type == Type::F32 ? Value{.f32 = static_cast<float>(number)}
                                            : Value{.i = static_cast<int64_t>(6 * number)};
    std::memcpy(&bytes[offset], &value, bytesOf(type));
  }
  return bytes;
}

}  // namespace

std::vector<Value> shrinkSizes(const Model& model, std::vector<Value> slots, double exponent,
                               uint64_t spared) {
  std::vector<int64_t*> parameters;
  std::set<int64_t> sizes;
  for (size_t slot = 0; slot < model.region.scalars.size(); ++slot) {
    int64_t& value = slots.at(slot).i;
    if (!model.parameters.contains(model.region.scalars[slot].name) || value <= kSmall) continue;
    parameters.push_back(&value);
    sizes.insert(value);
  }
  std::map<int64_t, int64_t> shrunk = {{kSmall, kSmall}};
  for (const int64_t size : sizes) {
    const int64_t smaller = spared & 1 ? size : shrinkSize(size, shrunk, exponent);
    shrunk[size] = smaller;
    spared >>= 1;
  }
  for (int64_t* parameter : parameters) *parameter = shrunk.at(*parameter);
  return slots;
}

std::set<size_t> indexSlotsOf(const Model& model) {
  const Region& region = model.region;
  std::set<size_t> slots;
  const auto addArraysIn = [&](const Expr& expr) {
    for (const Expr& load : loadsOf(expr))
      if (const Array* array = findArray(region, load.name))
        slots.insert(region.arraySlot(array - region.arrays.data()));
  };
  for (const Check& check : model.checks) addArraysIn(*check.scan.guard);
  for (Scan scan : model.scans) forEachPart(scan, addArraysIn);
  for (const Statement& statement : model.statements)
    for (const Limit& limit : statement.limits) addArraysIn(limit.value);
  return slots;
}

bool synthesiseCapture(const Region& region, const SampleRequest& request, const Survey& survey,
                       const std::filesystem::path& path) {
  const auto& [slots, kept, maxWork, seed] = request;
  const bool odd = seed % 2 == 1;
  Capture capture{.path = path, .slots = slots};
  Layout layout(region, capture, kept);
  if (!survey(capture) || capture.work < 1 || capture.work > maxWork) return false;
  layout.pushToPageEdges(!odd);
  if (!survey(capture)) return false;

  std::erase_if(capture.ranges, [](const lw_range& range) { return range.flags & LW_CELL; });
  std::ranges::sort(capture.ranges, {}, &lw_range::begin);
  std::minstd_rand random(seed + 1);
  std::vector<std::string> bytes;
  uint64_t covered = 0, total = 0;
  for (lw_range rest : capture.ranges) {
    rest.begin = std::max(rest.begin, covered);
    if (rest.begin >= rest.end) continue;
    covered = rest.end;
    total += rest.end - rest.begin;
    if (total > kMaxBytes) return false;
    const Type type = region.arrays.at(rest.slot - region.arraySlot(0)).element;
    capture.pieces.push_back({rest.begin, rest.end});
    bytes.push_back(layout.isReal(rest) ? layout.realBytes(rest)
                                        : randomElements(type, rest.end - rest.begin, odd, random));
  }
  writeCapture(capture, bytes);
  return true;
}

}  // namespace lw
