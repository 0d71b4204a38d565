#include "plan/polyhedral/slp_nodes.h"

#include <algorithm>
#include <bit>

namespace lw {
namespace {

/// What one more cache line weighs. A column of doubles wastes seven eighths of each.
constexpr int64_t kNodesPerLine = 8;

/// Subscripts aside.
int64_t operationsIn(const Expr& expr) {
  if (expr.op == Op::Load || !hasLoad(expr)) return 0;
  int64_t count = 1;
  for (const Expr& operand : expr.operands) count += operationsIn(operand);
  return count;
}

/// An extract from each vector, and merges to join them.
int64_t shuffleNodes(int64_t vectors) { return 2 * vectors - 1; }

}  // namespace

SlpNodeCounter::SlpNodeCounter(const Model& model, const SlpTrace& trace, bool weighsLocality)
    : trace_(trace), weighsLocality_(weighsLocality), lanes_(trace.instances.size()) {
  const auto isTemporary = [&](const Expr& access) {
    const Buffer& buffer = model.buffers.at(access.name);
    return buffer.kind == Buffer::Kind::Temporary && buffer.extents.empty();
  };
  for (const Statement& statement : model.statements) {
    Shape& shape = shapes_.emplace_back();
    shape.operations =
        operationsIn(statement.value) + (statement.guard ? operationsIn(*statement.guard) : 0);
    for (const Expr& read : readsOf(statement)) shape.isTemporary.push_back(isTemporary(read));
    shape.writesTemporary = isTemporary(statement.target);
  }
}

void SlpNodeCounter::place(const std::vector<SlpPack>& packs) {
  for (const SlpPack& pack : packs)
    for (size_t lane = 0; lane < pack.size(); ++lane) lanes_[pack[lane]] = Lane{pack[0], lane};
}

int64_t SlpNodeCounter::nodesOf(std::span<const size_t> pack, int64_t lanes) const {
  const TracedInstance& first = trace_.instances[pack.front()];
  const Shape& shape = shapes_[first.statement];
  int64_t nodes = shape.operations;
  for (size_t read = 0; read < first.reads.size(); ++read) nodes += operandNodes(pack, read, lanes);

  // Lanes that update one element are summed in a tree.
  if (first.target == trace_.instances[pack.back()].target)
    nodes += std::bit_width(pack.size() - 1);
  if (shape.writesTemporary) return nodes + 1;
  std::vector<TracedElement> targets;
  for (const size_t i : pack) targets.push_back(trace_.elements[trace_.instances[i].target]);
  return nodes + memoryNodes(std::move(targets), lanes);
}

int64_t SlpNodeCounter::operandNodes(std::span<const size_t> pack, size_t read,
                                     int64_t lanes) const {
  const bool isTemporary = shapes_[trace_.instances[pack.front()].statement].isTemporary[read];
  if (weighsLocality_ && isTemporary) return 0;
  std::vector<TracedElement> loaded;
  std::set<size_t> sources;
  bool isInPlace = true;
  for (size_t lane = 0; lane < pack.size(); ++lane) {
    const auto& [element, producer] = trace_.instances[pack[lane]].reads[read];
    if (weighsLocality_ || !producer || !lanes_[*producer]) {
      loaded.push_back(trace_.elements[element]);
      continue;
    }
    sources.insert(lanes_[*producer]->leader);
    isInPlace = isInPlace && lanes_[*producer]->index == lane;
  }
  if (sources.empty()) return memoryNodes(std::move(loaded), lanes);
  if (!loaded.empty())
    return memoryNodes(std::move(loaded), lanes) + shuffleNodes(std::ssize(sources)) + 1;
  return sources.size() == 1 && isInPlace ? 0 : shuffleNodes(std::ssize(sources));
}

int64_t SlpNodeCounter::memoryNodes(std::vector<TracedElement> elements, int64_t lanes) const {
  const auto isJump = [](const TracedElement& a, const TracedElement& b) {
    return b.row != a.row || b.column != a.column + 1;
  };
  const bool isContiguous = std::ranges::adjacent_find(elements, isJump) == elements.end();
  if (isContiguous || std::ranges::count(elements, elements[0]) == std::ssize(elements)) return 1;

  std::ranges::sort(elements);
  int64_t vectors = 1, furtherRows = 0;
  TracedElement start = elements[0];
  for (const TracedElement& element : elements) {
    if (element.row == start.row && element.column - start.column < lanes) continue;
    ++vectors;
    furtherRows += element.row != start.row ? 1 : 0;
    start = element;
  }
  return vectors + shuffleNodes(vectors) + (weighsLocality_ ? furtherRows * kNodesPerLine : 0);
}

}  // namespace lw
