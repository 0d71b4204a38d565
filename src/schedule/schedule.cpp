#include "schedule/schedule.h"

#include <fmt/core.h>

#include <algorithm>

namespace lw {
namespace {

bool findPath(const std::vector<Node>& nodes, size_t statement, Path& path) {
  for (const Node& node : nodes) {
    if (node.statement == statement) return true;
    if (!node.rows.contains(statement)) continue;
    path.push_back(&node);
    return findPath(node.children, statement, path);
  }
  return false;
}

void visitLoops(const std::vector<Node>& nodes, Path& path,
                const std::function<void(const Path&)>& visit) {
  for (const Node& node : nodes) {
    if (!node.isLoop()) continue;
    path.push_back(&node);
    visit(path);
    visitLoops(node.children, path, visit);
    path.pop_back();
  }
}

std::string headerOf(const Node& loop) {
  std::string text = "for " + loop.name;
  if (loop.mapping == Mapping::Parallel) text += loop.dynamic ? ", parallel dynamic" : ", parallel";
  if (loop.mapping == Mapping::Vector) text += loop.streaming ? ", vector streaming" : ", vector";
  if (loop.mapping == Mapping::Unrolled) text += ", unrolled";
  if (loop.collapsed) text += ", collapsed";
  if (loop.unrollFactor > 1) text += fmt::format(", unrolled by {}", loop.unrollFactor);
  for (const std::string& buffer : loop.accumulators) text += ", " + buffer + " in registers";
  return text;
}

void print(const Model& model, const Node& node, const std::string& indent, std::string& out) {
  if (!node.isLoop()) {
    const Statement& statement = model.statements[*node.statement];
    out += fmt::format("{}{}: {}\n", indent, statement.name, toString(statement));
    return;
  }
  out += indent + headerOf(node) + "\n";
  for (const Pack& pack : node.packs) out += indent + "  pack " + toString(pack.value) + "\n";
  for (const Node& child : node.children) print(model, child, indent + "  ", out);
}

}  // namespace

Schedule sourceOrder(std::shared_ptr<const Model> model) {
  Schedule schedule{std::move(model)};
  std::vector<int> open;
  for (size_t s = 0; s < schedule.model->statements.size(); ++s) {
    const Statement& statement = schedule.model->statements[s];
    const size_t shared = std::ranges::mismatch(open, statement.loops).in1 - open.begin();
    std::vector<Node>* siblings = &schedule.roots;
    for (size_t depth = 0; depth < statement.loops.size(); ++depth) {
      if (depth >= shared) siblings->push_back({.name = statement.iterators[depth]});
      siblings->back().rows[s] = Affine::of(statement.iterators[depth]);
      siblings = &siblings->back().children;
    }
    siblings->push_back({.statement = s});
    open = statement.loops;
  }
  return schedule;
}

Path loopsAround(const Schedule& schedule, size_t statement) {
  Path path;
  findPath(schedule.roots, statement, path);
  return path;
}

std::vector<Node*> loopsToChange(Schedule& schedule, size_t statement) {
  std::vector<Node*> loops;
  for (const Node* loop : loopsAround(schedule, statement))
    loops.push_back(const_cast<Node*>(loop));
  return loops;
}

std::vector<size_t> statementsIn(const Node& node) {
  if (!node.isLoop()) return {*node.statement};
  std::vector<size_t> statements;
  for (const Node& child : node.children)
    std::ranges::copy(statementsIn(child), std::back_inserter(statements));
  return statements;
}

std::vector<size_t> statementsIn(const Schedule& schedule) {
  std::vector<size_t> statements;
  for (const Node& root : schedule.roots)
    std::ranges::copy(statementsIn(root), std::back_inserter(statements));
  return statements;
}

const Node* tileAround(const Path& path, size_t depth) {
  const Node& loop = *path[depth];
  while (depth-- > 0) {
    const Node& outer = *path[depth];
    if (outer.tile > loop.tile && outer.tile % loop.tile == 0 &&
        std::ranges::includes(outer.rows, loop.rows))
      return &outer;
  }
  return nullptr;
}

std::optional<int64_t> tileLength(const Path& path, size_t depth) {
  const Node* tile = tileAround(path, depth);
  if (!tile) return std::nullopt;
  return tile->tile / path[depth]->tile;
}

Affine tileOrigin(const Path& path, size_t depth) {
  return Affine::of(tileAround(path, depth)->name) * *tileLength(path, depth);
}

Substitution iteratorsFromLoops(const Schedule& schedule, size_t statement) {
  Substitution iterators;
  for (const Node* loop : loopsAround(schedule, statement))
    if (loop->tile == 1) iterators[loop->iteratorOf(statement)] = Affine::of(loop->name);
  return iterators;
}

Constraints tileConstraints(const Schedule& schedule, size_t statement, const Path& path) {
  const Substitution iterators = iteratorsFromLoops(schedule, statement);
  Constraints constraints;
  for (const Node* loop : path) {
    if (loop->tile == 1) continue;
    const Affine offset =
        loop->rows.at(statement).substitute(iterators) - Affine::of(loop->name) * loop->tile;
    constraints = join(std::move(constraints), {offset, loop->tile - 1 - offset});
  }
  return constraints;
}

void forEachLoop(const Schedule& schedule, const std::function<void(const Path&)>& visit) {
  Path path;
  visitLoops(schedule.roots, path, visit);
}

bool holdsOneLoop(const Node& loop) {
  return loop.children.size() == 1 && loop.children[0].isLoop();
}

bool countsTiles(const Node& loop) { return loop.name.find('/') != std::string::npos; }

bool isInnermost(const Node& loop) { return std::ranges::none_of(loop.children, &Node::isLoop); }

std::string toString(const Schedule& schedule) {
  std::string text;
  for (const Node& root : schedule.roots) print(*schedule.model, root, "", text);
  return text;
}

}  // namespace lw
