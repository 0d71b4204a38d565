#include "schedule/primitives.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <span>

namespace lw {
namespace {

using Arguments = std::span<const std::string>;

constexpr int64_t kLargestTile = 1 << 24;
constexpr int64_t kLargestUnrollFactor = 64;
constexpr size_t kDeepestTree = 40;

template <class... Values>
[[noreturn]] void reject(fmt::format_string<Values...> format, Values&&... values) {
  throw ScriptError(fmt::format(format, std::forward<Values>(values)...));
}

int64_t numberIn(const std::string& word, int64_t most) {
  int64_t value = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
  if (error != std::errc() || end != word.data() + word.size() || value < 2 || value > most)
    reject("'{}' is not a number from 2 to {}", word, most);
  return value;
}

/// The statement that a step names, and the loops around it.
struct Site {
  Schedule& schedule;
  size_t statement = 0;
  std::vector<Node*> loops;

  Site(Schedule& schedule, const std::string& name) : schedule(schedule) {
    const auto& statements = schedule.model->statements;
    statement = std::ranges::find(statements, name, &Statement::name) - statements.begin();
    if (statement == statements.size()) reject("there is no statement {}", name);
    for (const Node* loop : loopsAround(schedule, statement))
      loops.push_back(const_cast<Node*>(loop));
  }

  const Statement& source() const { return schedule.model->statements[statement]; }

  size_t depthOf(const std::string& name) const {
    const size_t depth = std::ranges::find(loops, name, &Node::name) - loops.begin();
    if (depth < loops.size()) return depth;
    std::vector<std::string> names(loops.size());
    std::ranges::transform(loops, names.begin(), &Node::name);
    reject("there is no loop {} around {}, whose loops are: {}", name, source().name,
           fmt::join(names, " "));
  }

  Node& loop(const std::string& name) const { return *loops[depthOf(name)]; }

  std::vector<Node>& siblingsAt(size_t depth) const {
    return depth == 0 ? schedule.roots : loops[depth - 1]->children;
  }

  Node& loopAfterAt(Arguments arguments) const {
    if (arguments[1] != "at") reject("expected 'at', not '{}'", arguments[1]);
    return loop(arguments[2]);
  }
};

void requireUnmapped(const Node& loop) {
  if (loop.mapping != Mapping::Sequential || loop.collapsed || loop.unrollFactor > 1)
    reject("loop {} is already parallel, collapsed, vectorised or unrolled", loop.name);
}

void requirePlain(const Node& loop) {
  requireUnmapped(loop);
  if (!loop.packs.empty() || !loop.accumulators.empty())
    reject("loop {} holds a pack or an accumulator; reshape it first", loop.name);
}

bool hasLoopNamed(const Node& node, const std::string& name) {
  return node.name == name ||
         std::ranges::any_of(node.children, [&](const Node& n) { return hasLoopNamed(n, name); });
}

void renameLoops(Node& node, const std::string& from, const std::string& to) {
  if (node.name == from) node.name = to;
  for (Node& child : node.children) renameLoops(child, from, to);
}

/// `name`, with primes until no loop around or inside `loop` has it.
std::string freeName(const Site& site, const Node& loop, std::string name) {
  while (hasLoopNamed(loop, name) || std::ranges::count(site.loops, name, &Node::name) > 0)
    name += '\'';
  return name;
}

void tile(const Site& site, Arguments arguments) {
  Node* loop = &site.loop(arguments[0]);
  requirePlain(*loop);
  if (loop->tile > 1) reject("loop {} counts tiles; tile the loop inside it", loop->name);
  if (site.loops.size() + arguments.size() > kDeepestTree) reject("that makes too many loops");
  const Path path(site.loops.begin(), site.loops.end());
  int64_t around = tileLength(path, site.depthOf(arguments[0])).value_or(0);
  for (const std::string& word : arguments.subspan(1)) {
    const int64_t size = numberIn(word, kLargestTile);
    if (around > 0 && (around % size != 0 || around == size))
      reject("a tile of {} does not divide the tile of {} around it", size, around);
    const std::string name = freeName(site, *loop, fmt::format("{}/{}", loop->name, size));
    Node tiles{.name = name, .rows = loop->rows, .tile = size};
    tiles.children.push_back(std::move(*loop));
    *loop = std::move(tiles);
    loop = loop->children.data();
    around = size;
  }
}

void interchange(const Site& site, Arguments arguments) {
  std::set<size_t> places;
  for (const std::string& name : arguments)
    if (!places.insert(site.depthOf(name)).second) reject("loop {} is named twice", name);
  for (size_t depth = *places.begin(); depth < *places.rbegin(); ++depth)
    if (!holdsOneLoop(*site.loops[depth]))
      reject("loop {} holds more than one loop; distribute it first", site.loops[depth]->name);
  for (const size_t depth : places) requirePlain(*site.loops[depth]);
  auto name = arguments.begin();
  for (const size_t depth : places) {
    Node &here = *site.loops[depth], &wanted = site.loop(*name++);
    std::swap(here.name, wanted.name);
    std::swap(here.rows, wanted.rows);
    std::swap(here.tile, wanted.tile);
  }
}

/// Drops from below `loop` the statements that `isDropped` names, and the loops left empty.
void prune(Node& loop, const std::function<bool(size_t)>& isDropped) {
  std::erase_if(loop.rows, [&](const auto& row) { return isDropped(row.first); });
  for (Node& child : loop.children) prune(child, isDropped);
  std::erase_if(loop.children, [&](const Node& child) {
    return child.isLoop() ? child.rows.empty() : isDropped(*child.statement);
  });
}

void distribute(const Site& site, Arguments arguments) {
  const size_t depth = site.depthOf(arguments[0]);
  Node& first = *site.loops[depth];
  if (first.rows.begin()->first == site.statement)
    reject("nothing comes before {} in loop {}", site.source().name, first.name);
  for (const Node* loop : std::span(site.loops).subspan(depth))
    if (loop->rows.begin()->first < site.statement) requirePlain(*loop);
  Node second = first;
  prune(first, [&](size_t s) { return s >= site.statement; });
  prune(second, [&](size_t s) { return s < site.statement; });
  std::vector<Node>& siblings = site.siblingsAt(depth);
  siblings.insert(siblings.begin() + (&first - siblings.data()) + 1, std::move(second));
}

void fuse(const Site& site, Arguments arguments) {
  const size_t depth = site.depthOf(arguments[0]);
  Node& first = *site.loops[depth];
  std::vector<Node>& siblings = site.siblingsAt(depth);
  const auto second = siblings.begin() + (&first - siblings.data()) + 1;
  if (second == siblings.end() || !second->isLoop()) reject("no loop follows loop {}", first.name);
  if (second->tile != first.tile)
    reject("loops {} and {} are not tiled alike", first.name, second->name);
  requirePlain(first);
  requirePlain(*second);
  renameLoops(*second, first.name, freeName(site, *second, first.name));
  first.rows.merge(second->rows);
  std::ranges::move(second->children, std::back_inserter(first.children));
  siblings.erase(second);
}

void collapse(const Site& site, Arguments arguments) {
  const size_t outer = site.depthOf(arguments[0]);
  for (size_t i = 1; i < arguments.size(); ++i) {
    if (site.depthOf(arguments[i]) != outer + i)
      reject("loop {} is not directly inside loop {}", arguments[i], arguments[i - 1]);
    requireUnmapped(*site.loops[outer + i]);
    site.loops[outer + i]->collapsed = true;
  }
}

Node& mapLoop(const Site& site, const std::string& name, Mapping mapping) {
  Node& loop = site.loop(name);
  requireUnmapped(loop);
  loop.mapping = mapping;
  return loop;
}

void parallel(const Site& site, Arguments arguments) {
  const bool dynamic = arguments.size() == 2;
  if (dynamic && arguments[1] != "dynamic") reject("expected 'dynamic', not '{}'", arguments[1]);
  mapLoop(site, arguments[0], Mapping::Parallel).dynamic = dynamic;
}

void vectorize(const Site& site, Arguments arguments) {
  mapLoop(site, arguments[0], Mapping::Vector);
}

void unroll(const Site& site, Arguments arguments) {
  const bool inFull = arguments.size() == 1;
  Node& loop = mapLoop(site, arguments[0], inFull ? Mapping::Unrolled : Mapping::Sequential);
  if (!inFull) loop.unrollFactor = numberIn(arguments[1], kLargestUnrollFactor);
}

void pack(const Site& site, Arguments arguments) {
  Node& at = site.loopAfterAt(arguments);
  std::optional<Expr> value;
  forEach(site.source().value, [&](const Expr& e) {
    if (!value && wordFor(e) == arguments[0]) value = e;
  });
  if (!value || loadsOf(*value).empty())
    reject("{} is not a part of {} that reads memory", arguments[0], wordFor(site.source().value));
  for (const Node* loop : site.loops)
    for (const Pack& other : loop->packs)
      if (other.statement == site.statement && other.value == *value)
        reject("{} is already packed at loop {}", arguments[0], loop->name);
  at.packs.push_back({site.statement, *value});
}

void accumulate(const Site& site, Arguments arguments) {
  Node& at = site.loopAfterAt(arguments);
  if (site.source().target.name != arguments[0])
    reject("{} does not write '{}'", site.source().name, arguments[0]);
  if (std::ranges::count(at.accumulators, arguments[0]) > 0)
    reject("'{}' is already in registers at loop {}", arguments[0], at.name);
  at.accumulators.push_back(arguments[0]);
}

void expand(Schedule& schedule, Arguments arguments) {
  if (arguments.size() != 1) reject("expected 'expand TEMPORARY'");
  const auto buffer = schedule.model->buffers.find(arguments[0]);
  if (buffer == schedule.model->buffers.end() || buffer->second.kind != Buffer::Kind::Temporary)
    reject("'{}' is not a temporary", arguments[0]);
  schedule.expanded.insert(arguments[0]);
}

/// A primitive whose first argument is a statement.
struct Primitive {
  std::string_view name, usage;
  size_t leastArguments, mostArguments;  ///< After the statement.
  void (*apply)(const Site&, Arguments);
};

constexpr std::array<Primitive, 10> kPrimitives = {{
    {"distribute", "LOOP", 1, 1, distribute},
    {"fuse", "LOOP", 1, 1, fuse},
    {"interchange", "LOOP LOOP...", 2, kDeepestTree, interchange},
    {"tile", "LOOP SIZE...", 2, kDeepestTree, tile},
    {"parallel", "LOOP [dynamic]", 1, 2, parallel},
    {"collapse", "LOOP LOOP...", 2, kDeepestTree, collapse},
    {"vectorize", "LOOP", 1, 1, vectorize},
    {"unroll", "LOOP [FACTOR]", 1, 2, unroll},
    {"pack", "EXPRESSION at LOOP", 3, 3, pack},
    {"accumulate", "ARRAY at LOOP", 3, 3, accumulate},
}};

}  // namespace

void applyStep(Schedule& schedule, const Step& step) {
  if (step.primitive == "expand") return expand(schedule, step.arguments);
  const auto* primitive = std::ranges::find(kPrimitives, step.primitive, &Primitive::name);
  if (primitive == kPrimitives.end()) reject("there is no primitive '{}'", step.primitive);
  const size_t count = step.arguments.size();
  if (count <= primitive->leastArguments || count > primitive->mostArguments + 1)
    reject("expected '{} STATEMENT {}'", primitive->name, primitive->usage);
  primitive->apply(Site(schedule, step.arguments[0]), Arguments(step.arguments).subspan(1));
}

std::string wordFor(const Expr& expr) {
  std::string word = toString(expr);
  std::erase(word, ' ');
  return word;
}

}  // namespace lw
