#include "plan/space.h"

#include <algorithm>

#include "plan/sketches.h"

namespace lw {
namespace {

bool anyLoop(const Schedule& schedule, Mapping mapping) {
  bool found = false;
  forEachLoop(schedule,
              [&](const Path& path) { found = found || path.back()->mapping == mapping; });
  return found;
}

/// Whether some work that had threads as written has none. The copy of a last value is too little
/// to matter.
bool losesThreads(const Draft& draft) {
  const Model& model = draft.model();
  const auto forks = [&](int loop) {
    return model.sharedLoops.contains(loop) && model.sharedLoops.at(loop).forks;
  };
  for (size_t s = 0; s < model.statements.size() && draft.threads() > 1; ++s) {
    const Statement& statement = model.statements[s];
    if (model.buffers.at(statement.target.name).kind == Buffer::Kind::Array &&
        std::ranges::any_of(statement.loops, forks) &&
        std::ranges::none_of(loopsAround(draft.schedule(), s), &Node::isThreaded))
      return true;
  }
  return false;
}

/// The user's own threads are as good as ours, and a scan must be paid for.
bool mayGain(const Draft& draft) {
  if (losesThreads(draft)) return false;
  if (anyLoop(draft.schedule(), Mapping::Vector)) return true;
  const Model& model = draft.model();
  return model.sharedLoops.empty() && ((model.scans.empty() && model.checks.empty()) ||
                                       anyLoop(draft.schedule(), Mapping::Parallel));
}

Point write(Draft draft, const NormalForm& form) {
  privatiseWorkArrays(draft);
  sketchPolyhedral(draft);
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
  if (!draft.isRandom() && !mayGain(draft))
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
