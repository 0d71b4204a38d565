#include "plan/space.h"

#include <algorithm>

#include "plan/sketches.h"

namespace lw {
namespace {

/// The user's own threads are as good as ours. A plan must keep them all, and add vectors.
bool improvesOnOpenMp(const Draft& draft) {
  const Model& model = draft.model();
  bool hasVectors = false;
  for (size_t s = 0; s < model.statements.size(); ++s) {
    const Path path = loopsAround(draft.schedule(), s);
    const auto forks = [&](int loop) {
      return model.sharedLoops.contains(loop) && model.sharedLoops.at(loop).forks;
    };
    const bool wasThreaded =
        draft.threads() > 1 && std::ranges::any_of(model.statements[s].loops, forks);
    // The copy of a last value is too little work to matter.
    if (wasThreaded &&
        model.buffers.at(model.statements[s].target.name).kind == Buffer::Kind::Array &&
        std::ranges::none_of(path, &Node::isThreaded))
      return false;
    hasVectors = hasVectors || (!path.empty() && path.back()->mapping == Mapping::Vector);
  }
  return hasVectors;
}

Point write(Draft draft, const NormalForm& form) {
  fuseStreams(draft);
  const std::vector<Band> bands = bandsOf(draft.schedule());
  std::set<size_t> done;
  for (const Band& band : bands) {
    if (done.contains(band.statements.front())) continue;
    if (band.isLeaf) {
      if (!sketchBlocked(draft, band)) sketchStreaming(draft, band);
    } else if (sketchOuterVectors(draft, band)) {
      done.insert(band.statements.begin(), band.statements.end());
    } else {
      forkLoops(draft, band, band.loops);
    }
  }
  if (!draft.isRandom() && !draft.model().sharedLoops.empty() && !improvesOnOpenMp(draft))
    return {{}, form.schedule, std::move(draft).finish().knobs};
  // The empty script means the loops as written, so a normal form that gains by itself needs a
  // step.
  if (draft.isEmpty() && (form.reordered || draft.isRandom()))
    for (const Band& band : bands)
      if (band.isLeaf) draft.attempt({band.step("unroll", {band.loops.back(), "2"})});
  return std::move(draft).finish();
}

}  // namespace

Point Space::resolve(const Decisions& decisions) const {
  return write(Draft(*this, decisions, std::nullopt), form);
}

Point Space::random(uint64_t seed) const { return write(Draft(*this, {}, seed), form); }

}  // namespace lw
