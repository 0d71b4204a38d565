#include "frontend/region_list.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <span>
#include <tuple>

namespace lw {
namespace {

std::span<const std::string> basesOf(const BoundRegion& bound) {
  return std::span(bound.arguments).subspan(bound.region.arraySlot(0), bound.region.arrays.size());
}

bool standsAlone(const MarkedRegion& region) { return region.refusal || region.team; }

/// The assignments that a block makes at most; infinite unless its bounds are constants.
double constantWork(const Block& block) {
  double work = 0;
  for (const Stmt& stmt : block) {
    if (const auto* loop = std::get_if<For>(&stmt.node)) {
      const Expr& test = loop->condition;
      if (!isComparison(test.op) || test[1].op != Op::Constant || loop->first.op != Op::Constant)
        return INFINITY;
      const double span = static_cast<double>(test[1].bits) - static_cast<double>(loop->first.bits);
      work += (std::abs(span / static_cast<double>(loop->step)) + 1) * constantWork(loop->body);
    } else if (const auto* branch = std::get_if<If>(&stmt.node)) {
      work += std::max(constantWork(branch->then), constantWork(branch->otherwise));
    } else {
      work += std::holds_alternative<Assign>(stmt.node) ? 1 : 0;
    }
  }
  return work;
}

/// A lambda in a pack expansion is instantiated many times under the same template arguments.
void refuseTwins(std::span<FoundRegion> site) {
  for (FoundRegion& one : site)
    if (std::ranges::any_of(site, [&](const FoundRegion& other) {
          return other.body != one.body && other.region.instance == one.region.instance;
        }))
      one.region.refusal = Refusal(
          0, "its instantiations cannot be told apart",
          "move the loops into a function template whose parameters are all types or integers");
}

}  // namespace

bool mayJoin(const std::vector<const MarkedRegion*>& earlier, const MarkedRegion& next) {
  constexpr size_t kMostNests = 6;  // Analysis takes time with the square of the statements.
  if (earlier.empty() || earlier.size() >= kMostNests || standsAlone(next) ||
      standsAlone(*earlier[0]) ||
      earlier[0]->bound.region.hints.maxThreads != next.bound.region.hints.maxThreads)
    return false;
  const std::span<const std::string> bases = basesOf(next.bound);
  return std::ranges::any_of(earlier, [&](const MarkedRegion* region) {
    return std::ranges::find_first_of(bases, basesOf(region->bound)) != bases.end();
  });
}

bool isTiny(const Region& region) {
  constexpr double kLeastWork = 256;
  return constantWork(region.body) < kLeastWork;
}

std::vector<MarkedRegion> arrange(std::vector<FoundRegion> found) {
  std::set<size_t> instantiated;
  for (const FoundRegion& one : found)
    if (!one.region.isDormant) instantiated.insert(one.tokens.begin);
  std::erase_if(found, [&](const FoundRegion& one) {
    return one.region.isDormant && !instantiated.insert(one.tokens.begin).second;
  });
  const auto place = [](const FoundRegion& one) {
    return std::pair(one.tokens.begin, ~one.tokens.end);
  };
  std::ranges::stable_sort(found, {}, place);
  for (auto site = found.begin(); site != found.end();) {
    const auto next = std::ranges::upper_bound(found, place(*site), {}, place);
    refuseTwins({site, next});
    site = next;
  }

  std::vector<MarkedRegion> regions;
  regions.reserve(found.size());
  std::map<size_t, std::vector<size_t>> open;  // By body, the regions around the present one.
  for (FoundRegion& one : found) {
    std::vector<size_t>& around = open[one.body];
    while (!around.empty() && found[around.back()].tokens.end <= one.tokens.begin)
      around.pop_back();
    if (!around.empty()) one.region.parent = around.back();
    around.push_back(regions.size());
    regions.push_back(std::move(one.region));
  }
  return regions;
}

}  // namespace lw
