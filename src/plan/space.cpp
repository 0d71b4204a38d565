#include "plan/space.h"

#include <algorithm>

#include "plan/sketches.h"

namespace lw {
namespace {

Point write(Draft draft, bool reordered) {
  fuseStreams(draft);
  const std::vector<Band> bands = bandsOf(draft.schedule());
  for (const Band& band : bands) {
    if (!band.isLeaf)
      forkLoops(draft, band, band.loops);
    else if (!sketchBlocked(draft, band))
      sketchStreaming(draft, band);
  }
  // The empty script means the loops as written, so a normal form that gains by itself needs a
  // step.
  if (draft.isEmpty() && (reordered || draft.isRandom()))
    for (const Band& band : bands)
      if (band.isLeaf) draft.attempt({band.step("unroll", {band.loops.back(), "2"})});
  return std::move(draft).finish();
}

}  // namespace

Point Space::resolve(const Decisions& decisions) const {
  return write(Draft(*this, decisions, std::nullopt), form.reordered);
}

Point Space::random(uint64_t seed) const { return write(Draft(*this, {}, seed), form.reordered); }

}  // namespace lw
