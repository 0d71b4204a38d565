#include "schedule/tree_steps.h"

#include <algorithm>
#include <array>

#include "schedule/affine_steps.h"
#include "schedule/quotients.h"

namespace lw::steps {
namespace {

constexpr int64_t kLargestTile = 1 << 24;

void renameLoops(Node& node, const std::string& from, const std::string& to) {
  if (node.name == from) node.name = to;
  for (Node& child : node.children) renameLoops(child, from, to);
}

/// Drops from below `loop` the statements that `isDropped` names, and the loops left empty.
void prune(Node& loop, const std::function<bool(size_t)>& isDropped) {
  std::erase_if(loop.rows, [&](const auto& row) { return isDropped(row.first); });
  for (Node& child : loop.children) prune(child, isDropped);
  std::erase_if(loop.children, [&](const Node& child) {
    return child.isLoop() ? child.rows.empty() : isDropped(*child.statement);
  });
}

void fuseAt(const StepSite& site, size_t depth) {
  Node& first = *site.loops[depth];
  std::vector<Node>& siblings = site.siblingsAt(depth);
  const auto second = site.placeAt(depth) + 1;
  if (second == siblings.end() || !second->isLoop()) reject("no loop follows loop {}", first.name);
  requirePlain(first);
  requirePlain(*second);
  if (second->tile != first.tile) {
    moveTileIntoRows(first, site.schedule.quotients);
    moveTileIntoRows(*second, site.schedule.quotients);
  }
  renameLoops(*second, first.name, site.freeName(*second, first.name));
  first.rows.merge(second->rows);
  std::ranges::move(second->children, std::back_inserter(first.children));
  siblings.erase(second);
}

/// Puts `outer` in the place of `node`, and returns where `node` is now.
Node& wrap(Node& node, Node outer) {
  outer.children.push_back(std::move(node));
  node = std::move(outer);
  return node.children[0];
}

/// Puts what the loop at `depth` holds in its place.
void unwrap(const StepSite& site, size_t depth) {
  requirePlain(*site.loops[depth]);
  std::vector<Node> children = std::move(site.loops[depth]->children);
  std::vector<Node>& siblings = site.siblingsAt(depth);
  const auto place = siblings.erase(site.placeAt(depth));
  siblings.insert(place, std::move_iterator(children.begin()), std::move_iterator(children.end()));
}

/// That of a loop beside the statement, which it is likely to be fused with.
std::string nameForEmbedding(const StepSite& site) {
  std::vector<Node>& siblings = site.siblingsAt(site.loops.size());
  const auto place = site.placeAt(site.loops.size());
  const auto isPlainLoop = [](const Node& node) { return node.isLoop() && node.tile == 1; };
  const auto after = std::find_if(place, siblings.end(), isPlainLoop);
  const auto before = std::find_if(std::reverse_iterator(place), siblings.rend(), isPlainLoop);
  return after != siblings.end()     ? after->name
         : before != siblings.rend() ? before->name
                                     : site.freeName(*place, "e");
}

void requireRoom(const StepSite& site, size_t moreLoops) {
  if (site.loops.size() + moreLoops >= kDeepestTree) reject("that makes too many loops");
}

/// Returns where `loop` is now.
Node& addTileLoop(const StepSite& site, Node& loop, int64_t size) {
  const int64_t tile = checkedMultiply(loop.tile, size);
  if (tile > kLargestTile) reject("a tile of {} is too large", tile);
  const std::string name = site.freeName(loop, fmt::format("{}/{}", loop.name, size));
  return wrap(loop, {.name = name, .rows = loop.rows, .tile = tile});
}

void tileAt(const StepSite& site, size_t depth, Arguments sizes) {
  Node* loop = site.loops[depth];
  requirePlain(*loop);
  if (loop->tile > 1) reject("loop {} counts tiles; tile the loop inside it", loop->name);
  requireRoom(site, sizes.size());
  int64_t around = tileLength(Path(site.loops.begin(), site.loops.end()), depth).value_or(0);
  for (const std::string& word : sizes) {
    const int64_t size = numberIn(word, 2, kLargestTile);
    if (around > 0 && (around % size != 0 || around == size))
      reject("a tile of {} does not divide the tile of {} around it", size, around);
    loop = &addTileLoop(site, *loop, size);
    around = size;
  }
}

std::vector<size_t> namedBy(const StepSite& site) {
  return site.listed.empty() ? std::vector{site.statement} : site.listed;
}

}  // namespace

void split(const StepSite& site, Arguments arguments) {
  const size_t depth = site.depthOf(arguments[0]);
  Node& first = *site.loops[depth];
  const std::vector<size_t> held = statementsIn(first);
  const std::set<size_t> before(held.begin(), std::ranges::find(held, site.statement));
  if (before.empty()) reject("nothing comes before {} in loop {}", site.source().name, first.name);
  for (const Node* loop : std::span(site.loops).subspan(depth))
    if (loop->rows.contains(held[before.size() - 1])) requirePlain(*loop);
  const auto next = site.placeAt(depth) + 1;
  Node second = first;
  prune(first, [&](size_t s) { return !before.contains(s); });
  prune(second, [&](size_t s) { return before.contains(s); });
  site.siblingsAt(depth).insert(next, std::move(second));
}

void fuse(const StepSite& site, Arguments arguments) {
  const size_t outer = site.depthOf(arguments[0]);
  for (size_t i = 1; i < arguments.size(); ++i)
    if (site.depthOf(arguments[i]) != outer + i)
      reject("loop {} is not directly inside loop {}", arguments[i], arguments[i - 1]);
  for (size_t i = 0; i < arguments.size(); ++i)
    fuseAt(StepSite(site.schedule, site.statement), outer + i);
}

void reorder(const StepSite& site, Arguments arguments) {
  const Model& model = *site.schedule.model;
  std::vector<size_t> named = {site.statement};
  for (const std::string& name : arguments) named.push_back(statementNamed(model, name));
  const size_t depth = std::ranges::count_if(site.loops, [&](const Node* loop) {
    return std::ranges::all_of(named, [&](size_t s) { return loop->rows.contains(s); });
  });
  std::map<Node*, size_t> places;  // To the statement that names each.
  std::vector<Node> parts;
  for (const size_t s : named) {
    Node& part = *StepSite(site.schedule, s).placeAt(depth);
    const auto [place, isNew] = places.emplace(&part, s);
    if (place->second == s && !isNew) reject("{} is named twice", model.statements[s].name);
    if (!isNew)
      reject("{} and {} are both in loop {}; name one of them, or split it",
             model.statements[place->second].name, model.statements[s].name, part.name);
    parts.push_back(part);
  }
  auto part = parts.begin();
  for (const auto& place : places) *place.first = std::move(*part++);
}

void embed(const StepSite& site, Arguments /*none*/) {
  for (const size_t s : namedBy(site)) {
    const StepSite own(site.schedule, s);
    requireRoom(own, 1);
    wrap(*own.placeAt(own.loops.size()), {.name = nameForEmbedding(own), .rows = {{s, 0}}});
  }
}

void unembed(const StepSite& site, Arguments /*none*/) {
  for (const size_t s : namedBy(site)) {
    const StepSite own(site.schedule, s);
    if (own.loops.empty()) reject("there is no loop around {}", own.source().name);
    const Node& loop = *own.loops.back();
    if (loop.rows.size() > 1)
      reject("loop {} holds more than {}; split it first", loop.name, own.source().name);
    if (const Affine counter = counterOf(loop, s, site.schedule.quotients); counter != 0)
      reject("loop {} counts {} for {}, not 0", loop.name, toString(counter), own.source().name);
    unwrap(own, own.loops.size() - 1);
  }
}

void tile(const StepSite& site, Arguments arguments) {
  const size_t depth = site.depthOf(arguments[0]);
  const bool trades = arguments.size() == 4 && arguments[2] == "at";
  const size_t outer = trades ? site.depthOf(arguments[3]) : depth;
  if (outer > depth) reject("loop {} is not outside loop {}", arguments[3], arguments[0]);
  for (const size_t s : site.oneOfEachLoopAt(depth))
    tileAt(StepSite(site.schedule, s), depth,
           arguments.subspan(1, trades ? 1 : std::dynamic_extent));
  if (outer == depth) return;
  StepSite tiled(site.schedule, site.statement);
  tiled.listed = site.listed;
  interchange(tiled, std::array{std::to_string(depth + 1), std::to_string(outer + 1)});
}

void stripmine(const StepSite& site, Arguments arguments) {
  const size_t depth = site.depthOf(arguments[0]);
  for (const size_t s : site.oneOfEachLoopAt(depth)) {
    const StepSite own(site.schedule, s);
    requirePlain(*own.loops[depth]);
    requireRoom(own, 1);
    addTileLoop(own, *own.loops[depth], numberIn(arguments[1], 2, kLargestTile));
  }
}

void linearize(const StepSite& site, Arguments arguments) {
  const size_t depth = site.depthOf(arguments[0]);
  for (const size_t s : site.oneOfEachLoopAt(depth)) {
    const StepSite own(site.schedule, s);
    const Node& loop = *own.loops[depth];
    const auto divides = [&](const auto& row) {
      return !quotientsIn(row.second, site.schedule.quotients).empty();
    };
    if (loop.tile == 1 && std::ranges::none_of(loop.rows, divides))
      reject("loop {} does not count tiles", loop.name);
    unwrap(own, depth);
  }
}

}  // namespace lw::steps
