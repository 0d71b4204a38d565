#include <algorithm>
#include <numeric>

#include "plan/polyhedral/nest.h"
#include "plan/polyhedral/slp_guide.h"
#include "plan/sketches.h"

namespace lw {
namespace {

/// The values of the knob `schedule`.
enum class Plan {
  NormalForm,
  Apart,
  Diagonal,
  Tiles,
  Pivots,
  ByStride,
  Guided,
  PlainlyGuided,
  FusedTiles
};
constexpr int64_t kPlans = 9;

bool take(const Nest& nest, const std::optional<AffineSchedule>& target) {
  if (!target || !nest.moveTo(*target)) return false;
  nest.separate();
  return true;
}

bool followSlp(const Nest& nest, const SlpOptions& options) {
  const Draft& draft = nest.draft();
  return take(nest, nest.schedule(guideBySlp(draft.unsettled(), draft.target(), options)));
}

bool write(const Nest& nest, Plan plan) {
  switch (plan) {
    case Plan::NormalForm: return true;
    case Plan::Apart:
      return take(nest, nest.schedule({.fusion = FusionPolicy::Minimal, .seeksBands = false}));
    case Plan::Diagonal: return sketchDiagonal(nest);
    case Plan::Tiles: return sketchSkewedTiles(nest, FusionPolicy::Smart);
    case Plan::Pivots: return sketchPivots(nest);
    case Plan::ByStride: return take(nest, nest.scheduleByStride());
    case Plan::Guided: return followSlp(nest, {});
    case Plan::PlainlyGuided: return followSlp(nest, SlpOptions::plain());
    case Plan::FusedTiles: return sketchSkewedTiles(nest, FusionPolicy::Maximal);
  }
  return false;
}

/// Whether some product cannot be blocked where it stands.
bool hasEntangledProduct(const Nest& nest) {
  return std::ranges::any_of(productsIn(nest), [&](size_t s) {
    const std::vector<Band> bands = bandsOf(nest.draft().schedule());
    const auto own = std::ranges::find_if(bands, [&](const Band& band) {
      return band.isLeaf && band.statements == StatementList{s};
    });
    return own == bands.end() || !canBlock(nest.draft(), *own);
  });
}

/// Whether each iteration of the outer loop walks again the largest data that the nest has, and
/// that may not fit the cache.
bool revisitsItsData(const Nest& nest) {
  const Draft& draft = nest.draft();
  const Band all = bandOfStatement(draft.schedule(), nest.deepest());
  const auto inner = std::span(all.loops).subspan(1);
  const auto isRevisited = [&](const Band::Use& use) {
    return !use.isTemporary && !use.movesAlong(all.loops[0]) &&
           std::ranges::all_of(inner, [&](auto& loop) { return use.movesAlong(loop); });
  };
  const auto isStreamed = [&](auto& use) { return !use.isTemporary && all.isStreamed(use); };
  double bytes = bytesOf(all.accesses.front().expr.type);
  for (const std::string& loop : inner)
    bytes *= draft.knowsExtent(all, loop) ? draft.extentOf(all, loop) : draft.target().l2Bytes;
  constexpr int64_t kFewestSweeps = 4;
  return std::ranges::any_of(all.accesses, isRevisited) &&
         std::ranges::none_of(all.accesses, isStreamed) && bytes > draft.target().l2Bytes / 4.0 &&
         draft.extentOf(all, all.loops[0]) >= kFewestSweeps;
}

/// Those that should beat the normal form if they can be written, best first.
std::vector<Plan> promisingPlans(const Nest& nest) {
  const Schedule& schedule = nest.draft().schedule();
  std::vector<Plan> plans;
  if (hasEntangledProduct(nest)) {
    const bool comesApart = graphOf(schedule).among(nest.statements()).components().size() > 1;
    if (comesApart) plans.push_back(Plan::Apart);
    plans.push_back(Plan::Diagonal);
  } else if (!productsIn(nest).empty()) {
    return {};
  }
  if (revisitsItsData(nest)) plans.insert(plans.end(), {Plan::Tiles, Plan::Pivots});
  plans.push_back(Plan::ByStride);
  return plans;
}

/// Nothing is gained where the outer loop is parallel already, or data decides the loops.
bool isEntangled(const Nest& nest) {
  const Draft& draft = nest.draft();
  const auto isIrregular = [&](size_t s) { return !draft.model().statements[s].limits.empty(); };
  return draft.model().statements[nest.deepest()].iterators.size() > 1 &&
         std::ranges::none_of(nest.statements(), isIrregular) &&
         !draft.allows({nest.band().step("parallel", {nest.band().loops[0]})});
}

/// Leaves `start` as it is, but for a note if a quota is passed.
std::optional<Draft> written(Draft& start, size_t root, Plan plan) {
  Draft draft = start;
  try {
    const Nest nest(draft, root);
    if (!write(nest, plan)) return std::nullopt;
    if (plan == Plan::Apart && !draft.isRandom() && hasEntangledProduct(nest)) return std::nullopt;
  } catch (const Refusal&) {
    start.noteQuota();
    return std::nullopt;
  }
  return draft;
}

void sketchNest(Draft& draft, size_t root) {
  const Nest nest(draft, root);
  if (!isEntangled(nest)) return;
  // The seed is the first promising plan that can be written.
  Plan seed = Plan::NormalForm;
  std::optional<Draft> result;
  for (const Plan plan : promisingPlans(nest)) {
    result = written(draft, root, plan);
    if (!result) continue;
    seed = plan;
    break;
  }
  std::vector<int64_t> plans(kPlans);
  std::iota(plans.begin(), plans.end(), 0);
  const auto choose = [&](Draft& on) {
    return static_cast<Plan>(on.choose(nest.band(), "schedule", plans, static_cast<int64_t>(seed)));
  };
  // Half of the random points keep the seed, since that is the code that needs testing.
  if (result && draft.isRandom() && draft.chooseWhether(nest.band(), "seeded", false)) {
    draft = std::move(*result);
  } else if (const Plan chosen = choose(draft); result && chosen == seed) {
    choose(*result);
    draft = std::move(*result);
  } else if (std::optional<Draft> other = written(draft, root, chosen)) {
    draft = std::move(*other);
  }
}

}  // namespace

void sketchPolyhedral(Draft& draft) {
  // From the last, so that the roots and statements still to come keep their numbers.
  for (size_t root = draft.schedule().roots.size(); root-- > 0;)
    if (draft.schedule().roots[root].isLoop()) sketchNest(draft, root);
}

}  // namespace lw
