#include "measure/compare.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <map>

#include "codegen/runtime/records.h"

namespace lw {
namespace {

/// What the expected call did to an array.
struct Extent {
  double largest = 0;
  double changed = 0;
};

double realAt(std::string_view bytes, size_t offset, Type type) {
  float single = 0;
  double wide = 0;
  if (type == Type::F32) std::memcpy(&single, &bytes[offset], sizeof single);
  if (type == Type::F64) std::memcpy(&wide, &bytes[offset], sizeof wide);
  return type == Type::F32 ? single : wide;
}

/// Which NaN an operation gives depends on the order in which the compiler put its operands.
bool identical(double a, double b) {
  return std::bit_cast<uint64_t>(a) == std::bit_cast<uint64_t>(b) ||
         (std::isnan(a) && std::isnan(b));
}

void measure(const Output& output, std::string_view expected, Extent& extent) {
  const size_t size = bytesOf(output.type);
  for (size_t offset = 0; offset + size <= expected.size(); offset += size * output.pitch) {
    const double want = realAt(expected, offset, output.type);
    if (identical(want, realAt(output.before, offset, output.type))) continue;
    ++extent.changed;
    if (std::isfinite(want)) extent.largest = std::max(extent.largest, std::abs(want));
  }
}

Comparison compareReals(const Output& output, std::string_view expected, const Extent& extent,
                        const Tolerance& tolerance) {
  const double terms = tolerance.work / std::max(extent.changed, 1.0);
  const double relative = tolerance.epsilon * (double{LW_ROUNDINGS_IN_A_STATEMENT} + terms);
  const size_t size = bytesOf(output.type);
  for (size_t offset = 0; offset + size <= expected.size(); offset += size * output.pitch) {
    const double want = realAt(expected, offset, output.type);
    const double got = realAt(output.after, offset, output.type);
    if (identical(want, got)) continue;
    const bool stays = identical(want, realAt(output.before, offset, output.type));
    const double allowed = relative * (stays ? std::abs(want) : extent.largest);
    if (tolerance.epsilon > 0 && std::isfinite(want) && std::abs(got - want) <= allowed) continue;
    return {tolerance.epsilon > 0 ? Match::Inexact : Match::Wrong,
            fmt::format("{} holds {} where {} was expected", output.name, got, want)};
  }
  return {};
}

bool hasSameElements(const Output& output, std::string_view expected) {
  if (output.pitch == 1 || output.after.size() != expected.size()) return output.after == expected;
  const size_t size = bytesOf(output.type);
  for (size_t offset = 0; offset < expected.size(); offset += size * output.pitch)
    if (output.after.substr(offset, size) != expected.substr(offset, size)) return false;
  return true;
}

}  // namespace

std::string record(const std::vector<Output>& outputs) {
  std::string bytes;
  size_t size = 0;
  for (const Output& output : outputs) size += output.after.size();
  bytes.reserve(size);
  for (const Output& output : outputs) bytes += output.after;
  return bytes;
}

Comparison compare(const std::vector<Output>& outputs, std::string_view expected,
                   const Tolerance& tolerance) {
  std::vector<std::string_view> wanted;
  std::map<std::string_view, Extent> extents;
  for (const Output& output : outputs) {
    wanted.push_back(expected.substr(0, output.after.size()));
    expected.remove_prefix(wanted.back().size());
  }
  if (std::ranges::equal(outputs, wanted, {}, &Output::after)) return {};
  for (size_t i = 0; i < outputs.size(); ++i)
    if (isFloat(outputs[i].type)) measure(outputs[i], wanted[i], extents[outputs[i].name]);

  Comparison result;
  for (size_t i = 0; i < outputs.size(); ++i) {
    const Output& output = outputs[i];
    if (hasSameElements(output, wanted[i])) continue;
    if (!isFloat(output.type) || output.after.size() != wanted[i].size())
      return {Match::Wrong, fmt::format("{} holds other values than expected", output.name)};
    if (result.match == Match::Same)
      result = compareReals(output, wanted[i], extents[output.name], tolerance);
  }
  return result;
}

}  // namespace lw
