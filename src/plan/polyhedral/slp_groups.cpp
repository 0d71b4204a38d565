#include "plan/polyhedral/slp_groups.h"

#include <algorithm>
#include <numeric>

namespace lw {
namespace {

using ElementPair = std::pair<size_t, size_t>;

/// The different elements that one access reaches from two neighbouring lanes.
std::set<ElementPair> neighboursIn(const SlpTrace& trace, const SlpPacking& packing) {
  std::set<ElementPair> pairs;
  const auto add = [&](size_t a, size_t b) {
    if (a != b) pairs.emplace(a, b);
  };
  for (const SlpPack& pack : packing.packs) {
    for (size_t lane = 1; lane < pack.size(); ++lane) {
      const TracedInstance &a = trace.instances[pack[lane - 1]], &b = trace.instances[pack[lane]];
      add(a.target, b.target);
      for (size_t r = 0; r < a.reads.size(); ++r) add(a.reads[r].element, b.reads[r].element);
    }
  }
  return pairs;
}

/// Whether a pack reads what another statement wrote at two offsets along one row, as a stencil
/// does. In one loop with that statement, its loads would straddle the stores just before them.
bool straddlesStores(const SlpTrace& trace, const SlpPack& pack) {
  if (pack.size() == 1) return false;
  const TracedInstance &a = trace.instances[pack[0]], &b = trace.instances[pack[1]];
  std::set<size_t> rows;
  for (size_t r = 0; r < a.reads.size(); ++r) {
    const auto& [element, producer] = a.reads[r];
    if (producer && trace.instances[*producer].statement != a.statement &&
        element != b.reads[r].element && !rows.insert(trace.elements[element].row).second)
      return true;
  }
  return false;
}

}  // namespace

std::vector<int> groupByVectors(const Schedule& start, const SlpTrace& trace,
                                const std::vector<SlpPacking>& packings) {
  const Model& model = *start.model;
  std::vector<int> groups(packings.size());
  std::iota(groups.begin(), groups.end(), 0);
  const auto unite = [&](size_t a, size_t b) {
    const int kept = std::min(groups[a], groups[b]), merged = std::max(groups[a], groups[b]);
    if (kept != merged) std::ranges::replace(groups, merged, kept);
  };

  std::map<ElementPair, size_t> firstToHold;
  std::map<std::string, size_t> firstToUse;
  std::optional<size_t> firstScalar;
  for (size_t s = 0; s < packings.size(); ++s) {
    if (std::ranges::none_of(packings[s].packs,
                             [&](const SlpPack& pack) { return straddlesStores(trace, pack); }))
      for (const ElementPair& pair : neighboursIn(trace, packings[s]))
        unite(s, firstToHold.try_emplace(pair, s).first->second);
    for (const Expr& access : accessesOf(model.statements[s]))
      if (model.buffers.at(access.name).kind == Buffer::Kind::Temporary &&
          !start.expanded.contains(access.name))
        unite(s, firstToUse.try_emplace(access.name, s).first->second);
    if (std::ranges::all_of(packings[s].packs, [](const SlpPack& p) { return p.size() == 1; })) {
      firstScalar = firstScalar.value_or(s);
      unite(s, *firstScalar);
    }
  }
  return groups;
}

}  // namespace lw
