#include <algorithm>

#include "plan/sketches.h"

namespace lw {
namespace {

/// Lets each nest inside the band take many of its iterations at a time, so that it can be blocked.
void separateProducts(Draft& draft, const Band& band) {
  const auto isProduct = [&](size_t s) {
    return suitsBlocking(bandOfStatement(draft.schedule(), s));
  };
  const bool pays = std::ranges::any_of(band.statements, isProduct);
  // A lone loop must leave tiles for all the threads.
  const int64_t likely = band.loops.size() > 1 ? 192 : 48;
  separateInTiles(draft, band,
                  draft.choose(band, "work_rows", {1, 24, 48, 96, 192}, pays ? likely : 1));
}

}  // namespace

void privatiseWorkArrays(Draft& draft) {
  for (size_t root = 0; root < draft.schedule().roots.size(); ++root) {
    if (!draft.schedule().roots[root].isLoop()) continue;
    const auto bandOfRoot = [&] {
      return bandAt(draft.schedule(), {&draft.schedule().roots[root]});
    };
    const Band band = bandOfRoot();
    std::set<std::string> written;
    for (const size_t s : band.statements) written.insert(band.model->statements[s].target.name);
    Script steps;
    for (const std::string& array : written)
      if (const Step step{"privatize", {array}}; draft.allows({step})) steps.push_back(step);
    if (steps.empty()) continue;

    Script threaded = steps;
    threaded.push_back(band.step("parallel", {band.loops[0]}));
    if (draft.chooseWhether(band, "privatize", draft.allows(threaded)) && draft.attempt(steps))
      separateProducts(draft, bandOfRoot());
  }
}

}  // namespace lw
