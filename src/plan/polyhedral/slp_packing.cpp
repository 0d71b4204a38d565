#include "plan/polyhedral/slp_packing.h"

#include <algorithm>

#include "plan/polyhedral/slp_levels.h"

namespace lw {
namespace {

void cutIntoPacks(const std::vector<size_t>& instances, int64_t lanes,
                  std::vector<SlpPack>& packs) {
  for (size_t i = 0; i < instances.size(); ++i) {
    if (i % lanes == 0) packs.emplace_back();
    packs.back().push_back(instances[i]);
  }
}

/// One way to split a statement's levels into packs: those that differ only in the iterator `along`
/// go together, and then whatever is left of the level.
std::vector<SlpPack> splitLevels(const SlpTrace& trace, const std::vector<size_t>& instances,
                                 const std::vector<int>& levels, size_t along, int64_t lanes) {
  using Lines = std::map<std::vector<int64_t>, std::vector<size_t>>;
  std::map<int, Lines> groups;
  for (const size_t i : instances) {
    std::vector<int64_t> others = trace.instances[i].iterators;
    if (!others.empty()) others[along] = 0;
    groups[levels[i]][std::move(others)].push_back(i);
  }
  const auto iteratorsOf = [&](size_t i) -> const auto& { return trace.instances[i].iterators; };
  std::vector<SlpPack> packs;
  for (auto& [level, lines] : groups) {
    std::vector<size_t> strays;
    for (auto& [others, line] : lines) {
      std::ranges::sort(line, {}, iteratorsOf);
      if (line.size() == 1)
        strays.push_back(line[0]);
      else
        cutIntoPacks(line, lanes, packs);
    }
    cutIntoPacks(strays, lanes, packs);
  }
  return packs;
}

SlpPacking packingOf(std::vector<SlpPack> packs, SlpNodeCounter& counter, int64_t lanes,
                     bool dropsLosses) {
  counter.place(packs);
  SlpPacking packing;
  for (SlpPack& pack : packs) {
    const int64_t packed = counter.nodesOf(pack, lanes);
    const int64_t scalar = counter.nodesOf({pack.data(), 1}, lanes) * std::ssize(pack);
    const bool isDropped = dropsLosses && scalar <= packed;
    packing.nodes += isDropped ? scalar : packed;
    if (isDropped)
      cutIntoPacks(pack, 1, packing.packs);
    else
      packing.packs.push_back(std::move(pack));
  }
  return packing;
}

}  // namespace

std::vector<SlpPacking> packTrace(const Model& model, const SlpTrace& trace,
                                  const std::vector<int64_t>& lanes, bool weighsLocality) {
  std::vector<std::vector<size_t>> instances(model.statements.size());
  for (size_t i = 0; i < trace.instances.size(); ++i)
    instances[trace.instances[i].statement].push_back(i);
  const std::vector<std::vector<int>> levellings = {
      levelsOf(model, trace, Levelling::Earliest, weighsLocality),
      levelsOf(model, trace, Levelling::Latest, weighsLocality)};

  SlpNodeCounter counter(model, trace, weighsLocality);
  std::vector<SlpPacking> packings;
  for (size_t s = 0; s < model.statements.size(); ++s) {
    std::optional<SlpPacking> best;
    // A tie goes to the inner iterator.
    for (size_t along = std::max<size_t>(model.statements[s].iterators.size(), 1); along-- > 0;) {
      for (const std::vector<int>& levels : levellings) {
        SlpPacking packing = packingOf(splitLevels(trace, instances[s], levels, along, lanes[s]),
                                       counter, lanes[s], weighsLocality);
        if (!best || packing.nodes < best->nodes) best = std::move(packing);
      }
    }
    counter.place(best->packs);
    packings.push_back(std::move(*best));
  }
  return packings;
}

}  // namespace lw
