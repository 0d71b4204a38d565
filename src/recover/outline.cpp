#include "recover/outline.h"

#include <algorithm>

#include "schedule/quotients.h"

namespace lw {
namespace {

void addNodes(const std::vector<Node>& nodes, size_t depth, Quotients& quotients, AlphaBeta& out) {
  for (const Node& node : nodes) {
    out.outline.shared.back() = std::min(out.outline.shared.back(), depth);
    for (const auto& entry : node.rows)
      out.rows[entry.first].push_back(counterOf(node, entry.first, quotients));
    addNodes(node.children, depth + 1, quotients, out);
    if (node.isLoop()) continue;
    out.outline.order.push_back(*node.statement);
    out.outline.shared.push_back(depth);
  }
}

}  // namespace

AlphaBeta alphaBetaOf(const Schedule& schedule, Quotients& quotients) {
  quotients.insert(schedule.quotients.begin(), schedule.quotients.end());
  AlphaBeta result{.outline = {.shared = {0}}};
  result.rows.resize(schedule.model->statements.size());
  addNodes(schedule.roots, 0, quotients, result);
  result.outline.shared.back() = 0;
  return result;
}

std::vector<size_t> placesIn(const std::vector<size_t>& order) {
  std::vector<size_t> places(order.size());
  for (size_t p = 0; p < order.size(); ++p) places[order[p]] = p;
  return places;
}

std::string listOf(const Model& model, const std::vector<size_t>& statements) {
  std::string list;
  for (const size_t s : statements) list += (list.empty() ? "{" : ",") + model.statements[s].name;
  return list + "}";
}

}  // namespace lw
