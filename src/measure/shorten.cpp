#include "measure/shorten.h"

#include <algorithm>

#include "measure/image.h"

namespace lw {
namespace {

/// A tile in time needs some steps to show its worth.
constexpr int64_t kLeastCount = 32;

bool reachesTheSame(const Capture& a, const Capture& b) {
  return std::ranges::equal(a.ranges, b.ranges, [](const lw_range& x, const lw_range& y) {
    return x.begin == y.begin && x.end == y.end && x.flags == y.flags;
  });
}

}  // namespace

std::optional<Capture> shortenCapture(const Region& region, const Capture& capture, double fraction,
                                      const Survey& survey) {
  Image image(region, capture);
  Capture whole{.slots = {image.slots().begin(), image.slots().end()}};
  if (!survey(whole)) return std::nullopt;
  for (size_t slot = 0; slot < region.scalars.size(); ++slot) {
    if (isFloat(region.scalars[slot].type) || region.scalars[slot].written) continue;
    Capture part = whole;
    const int64_t count = capture.slots[slot].i;
    part.slots[slot].i = std::max(static_cast<int64_t>(count * fraction), kLeastCount);
    if (count / 2 < part.slots[slot].i || !survey(part) || !reachesTheSame(part, whole) ||
        part.work < 1 || part.work > 0.6 * whole.work)
      continue;
    Capture shortened = capture;
    shortened.slots[slot] = part.slots[slot];
    shortened.work = part.work;
    return shortened;
  }
  return std::nullopt;
}

}  // namespace lw
