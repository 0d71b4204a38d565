#include <algorithm>

#include "plan/sketches.h"

namespace lw {
namespace {

/// Whether the length of some loop depends on another's counter.
bool isTriangular(const Band& band) {
  return std::ranges::any_of(band.statements, [&](size_t s) {
    const Statement& statement = band.model->statements[s];
    return std::ranges::any_of(statement.domain, [&](const Affine& bound) {
      return std::ranges::count_if(statement.iterators,
                                   [&](const std::string& name) { return bound.uses(name); }) > 1;
    });
  });
}

}  // namespace

void forkLoops(Draft& draft, const Band& band, const std::vector<std::string>& loops) {
  if (!draft.mayFork(band) || loops.empty()) return;
  const int64_t last = std::ssize(loops) - 1;
  std::vector<int64_t> depths = {-1};
  for (int64_t depth = 0; depth <= last; ++depth) depths.push_back(depth);
  int64_t seed = 0;
  while (seed < last && draft.extentOf(band, loops[seed]) == 1) ++seed;
  const std::string side = band.isLeaf ? "" : "_" + band.loops[0];

  for (int64_t depth = draft.choose(band, "fork" + side, depths, seed); depth >= 0 && depth <= last;
       ++depth) {
    const std::string& loop = loops[depth];
    const bool isUneven = (depth < last || !band.isLeaf) && isTriangular(band);
    const bool isDynamic = draft.chooseWhether(band, "dynamic" + side, isUneven) &&
                           draft.attempt({band.step("parallel", {loop, "dynamic"})});
    if (!isDynamic && !draft.attempt({band.step("parallel", {loop})})) continue;
    const bool isShort = draft.extentOf(band, loop) < 4 * int64_t{draft.threads()};
    if (depth < last && draft.chooseWhether(band, "collapse" + side, isShort))
      draft.attempt({band.step("collapse", {loop, loops[depth + 1]})});
    return;
  }
}

}  // namespace lw
