#include "recover/wording.h"

#include <algorithm>
#include <numeric>

#include "recover/outline.h"
#include "schedule/primitives.h"
#include "schedule/step_site.h"

namespace lw {
namespace {

size_t depthIn(const std::string& word) { return std::stoul(word) - 1; }

/// One of the loops that were there before tiling, or the loop over its tiles.
struct LoopLabel {
  size_t loop = 0;
  std::string size;  ///< Empty for the former.

  bool operator==(const LoopLabel&) const = default;
};
using Labels = std::vector<LoopLabel>;

/// Works backwards: takes one tile loop away by undoing a `tile ... at`, and so on.
std::optional<Script> tilesThatMake(const Labels& labels, const std::string& list) {
  if (std::ranges::all_of(labels, &std::string::empty, &LoopLabel::size))
    return std::ranges::is_sorted(labels, {}, &LoopLabel::loop) ? std::optional(Script())
                                                                : std::nullopt;
  for (size_t outer = labels.size(); outer-- > 0;) {
    const size_t tiled = std::ranges::find(labels, LoopLabel{labels[outer].loop}) - labels.begin();
    if (tiled <= outer) continue;
    Labels before = labels;
    std::swap(before[outer], before[tiled - 1]);
    before.erase(before.begin() + tiled - 1);
    std::optional<Script> steps = tilesThatMake(before, list);
    if (!steps) continue;
    Step& step =
        steps->emplace_back(Step{"tile", {list, depthWord(tiled - 1), labels[outer].size}});
    if (outer + 1 < tiled) step.arguments.insert(step.arguments.end(), {"at", depthWord(outer)});
    return steps;
  }
  return std::nullopt;
}

std::optional<Script> placed(std::span<const Step> tiles, const Step& interchange) {
  constexpr size_t kMostTiles = 5;
  const auto isTooDeep = [](const std::string& word) { return depthIn(word) >= kDeepestTree; };
  const auto depths = std::span(interchange.arguments).subspan(1);
  if (tiles.empty() || tiles.size() > kMostTiles || std::ranges::any_of(depths, isTooDeep) ||
      std::ranges::any_of(tiles, [&](const Step& tile) { return isTooDeep(tile.arguments[1]); }))
    return std::nullopt;
  Labels labels(kDeepestTree);
  for (size_t d = 0; d < labels.size(); ++d) labels[d].loop = d;
  for (const Step& tile : tiles) {
    const auto loop = labels.begin() + depthIn(tile.arguments[1]);
    labels.insert(loop, {loop->loop, tile.arguments[2]});
  }
  std::vector<size_t> from;
  std::ranges::transform(depths, std::back_inserter(from), depthIn);
  std::vector<size_t> to = from;
  std::ranges::sort(to);
  Labels moved = labels;
  for (size_t i = 0; i < to.size(); ++i) moved[to[i]] = labels[from[i]];
  return tilesThatMake(moved, interchange.arguments[0]);
}

/// Which of the arguments are loops.
std::vector<size_t> loopArgumentsOf(const Step& step) {
  const std::string& primitive = step.primitive;
  if (primitive == "reorder" || primitive == "embed" || primitive == "unembed") return {};
  if (primitive == "skew") return {1, 2};
  if (primitive == "tile" && std::ranges::count(step.arguments, "at") > 0) return {1, 4};
  if (primitive != "fuse" && primitive != "interchange") return {1};
  std::vector<size_t> all(step.arguments.size() - 1);
  std::iota(all.begin(), all.end(), 1);
  return all;
}

/// Whether the step does the same if it names only the first statement of its list.
bool needsNoList(const StepSite& site, const Step& step, const std::vector<size_t>& depths) {
  if (depths.empty()) return site.listed.size() == 1;
  const auto [outer, inner] = std::ranges::minmax(depths);
  const auto& held = site.loops[inner]->rows;
  const auto isPerfect = [](const Node* loop) { return holdsOneLoop(*loop); };
  return held.size() == site.listed.size() &&
         std::ranges::all_of(site.listed, [&](size_t s) { return held.contains(s); }) &&
         (step.primitive == "skew" ||
          std::all_of(site.loops.begin() + outer, site.loops.begin() + inner, isPerfect));
}

/// Whether `tile` would refuse its one size, for the tiles that the loop counts or lies in.
bool needsStripmine(const StepSite& site, const Step& step) {
  if (step.primitive != "tile" || step.arguments.size() != 3) return false;
  const size_t depth = depthIn(step.arguments[1]);
  const int64_t size = std::stoll(step.arguments[2]);
  return std::ranges::any_of(site.listed, [&](size_t s) {
    const Path loops = loopsAround(site.schedule, s);
    const std::optional<int64_t> around = tileLength(loops, depth);
    return loops[depth]->tile > 1 || (around && (*around % size != 0 || *around == size));
  });
}

Step named(Schedule& schedule, Step step) {
  const StepSite site(schedule, step.arguments[0]);
  if (needsStripmine(site, step)) step.primitive = "stripmine";
  std::vector<size_t> depths;
  for (const size_t argument : loopArgumentsOf(step)) {
    const size_t depth = depths.emplace_back(site.depthOf(step.arguments[argument]));
    const std::string& name = site.loops[depth]->name;
    const auto callsItSo = [&](size_t s) {
      return StepSite(schedule, s).loopAt(depth).name == name;
    };
    if (std::ranges::all_of(site.listed, callsItSo) && site.depthOf(name) == depth)
      step.arguments[argument] = name;
  }
  if (needsNoList(site, step, depths)) step.arguments[0] = site.source().name;
  return step;
}

}  // namespace

Script withTilesPlaced(Script script) {
  for (auto step = script.begin(); step != script.end(); ++step) {
    if (step->primitive != "interchange") continue;
    const auto first = std::find_if(std::reverse_iterator(step), script.rend(), [&](const Step& s) {
                         return s.primitive != "tile" || s.arguments.size() != 3 ||
                                s.arguments[0] != step->arguments[0];
                       }).base();
    if (const std::optional<Script> tiles = placed({first, step}, *step)) {
      std::ranges::copy(*tiles, first);
      step = script.erase(step) - 1;
    }
  }
  return script;
}

Script applyAndName(Schedule& schedule, Script script) {
  for (Step& step : script) {
    step = named(schedule, std::move(step));
    applyStep(schedule, step);
  }
  return script;
}

}  // namespace lw
