#include <fmt/core.h>

#include <algorithm>
#include <span>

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

/// About how many instances of the band's largest statement run in an iteration of the loop.
double workInside(const Draft& draft, const Band& band, const std::string& loop) {
  double most = 0;
  for (const size_t s : band.statements) {
    const Band nest = bandOfStatement(draft.schedule(), s);
    double work = 1;
    for (auto inner = std::ranges::find(nest.loops, loop) + 1; inner != nest.loops.end(); ++inner)
      work *= draft.tileOf(nest, *inner).value_or(draft.extentOf(nest, *inner));
    most = std::max(most, work);
  }
  return most;
}

/// Collapses loops into the parallel one, which is the first, until there are surely enough
/// iterations. Where that is not known, it costs nothing as long as much work is left inside.
void collapseFrom(Draft& draft, const Band& band, std::span<const std::string> loops,
                  const std::string& side) {
  constexpr double kMuchWork = 1e5;
  int64_t known = 1;
  for (size_t count = 1; count < std::min<size_t>(loops.size(), 3); ++count) {
    const bool isKnown = draft.knowsExtent(band, loops[count - 1]);
    if (isKnown) known *= draft.extentOf(band, loops[count - 1]);
    const bool helps = known < 4 * int64_t{draft.threads()} &&
                       (isKnown || workInside(draft, band, loops[count]) >= kMuchWork);
    if (!draft.chooseWhether(band, fmt::format("collapse{}{}", count, side), helps) ||
        !draft.attempt({band.step("collapse", {loops[count - 1], loops[count]})}))
      return;
  }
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
    collapseFrom(draft, band, std::span(loops).subspan(depth), side);
    return;
  }
}

}  // namespace lw
