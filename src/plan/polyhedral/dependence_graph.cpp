#include "plan/polyhedral/dependence_graph.h"

#include <algorithm>
#include <map>
#include <set>

namespace lw {
namespace {

/// By statement, itself and those from which edges lead to it.
std::map<size_t, std::set<size_t>> ancestorsIn(const DependenceGraph& graph) {
  std::map<size_t, std::set<size_t>> ancestors;
  for (const size_t s : graph.statements) ancestors[s] = {s};
  for (const GraphEdge& edge : graph.edges) {
    if (edge.orders) ancestors[edge.sink].insert(edge.source);
    if (edge.tiedLoops > 0) ancestors[edge.source].insert(edge.sink);
  }
  for (const auto& [middle, further] : ancestors)
    for (auto& [s, own] : ancestors)
      if (s != middle && own.contains(middle)) own.insert(further.begin(), further.end());
  return ancestors;
}

}  // namespace

DependenceGraph DependenceGraph::among(StatementList part) const {
  DependenceGraph graph{std::move(part)};
  std::ranges::copy_if(edges, std::back_inserter(graph.edges), [&](const GraphEdge& edge) {
    return std::ranges::count(graph.statements, edge.source) > 0 &&
           std::ranges::count(graph.statements, edge.sink) > 0;
  });
  return graph;
}

std::vector<StatementList> DependenceGraph::components() const {
  const std::map<size_t, std::set<size_t>> ancestors = ancestorsIn(*this);
  std::vector<StatementList> result;
  for (StatementList left = statements; !left.empty();) {
    const size_t next = *std::ranges::find_if(left, [&](size_t s) {
      return std::ranges::all_of(left, [&](size_t other) {
        return !ancestors.at(s).contains(other) || ancestors.at(other).contains(s);
      });
    });
    const auto isWithNext = [&](size_t s) { return ancestors.at(next).contains(s); };
    std::ranges::copy_if(left, std::back_inserter(result.emplace_back()), isWithNext);
    std::erase_if(left, isWithNext);
  }
  return result;
}

DependenceGraph graphOf(const Schedule& schedule) {
  const Model& model = *schedule.model;
  std::set<GraphEdge> edges;
  for (const Dependence& dependence : model.dependences) {
    const Expr& access = dependence.sourceAccess;
    const auto buffer = model.buffers.find(access.name);
    const bool staysScalar = buffer != model.buffers.end() &&
                             buffer->second.kind == Buffer::Kind::Temporary &&
                             !schedule.expanded.contains(access.name);
    edges.insert({dependence.source, dependence.sink, dependence.pairs, !dependence.reorderable,
                  staysScalar ? depthOfTemporary(model, access) : 0});
  }
  return {statementsIn(schedule), {edges.begin(), edges.end()}};
}

}  // namespace lw
