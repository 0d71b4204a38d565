#include "plan/polyhedral/scheduler.h"

#include <algorithm>
#include <functional>

#include "analysis/dependences.h"
#include "plan/polyhedral/row_problem.h"
#include "support/error.h"

namespace lw {
namespace {

// With isl's quota for each question, these bound the time of a run.
constexpr size_t kMostStatements = 48, kMostEdges = 1200;
constexpr int kMostPrograms = 200;

[[noreturn]] void passQuota() { throw Refusal(0, "the scheduler is past its quota"); }

using Parts = std::vector<StatementList>;

/// Joins neighbours for which `key` is the same.
Parts joinAlike(const Parts& parts, const std::function<int(const StatementList&)>& key) {
  Parts joined;
  for (size_t p = 0; p < parts.size(); ++p) {
    if (p == 0 || key(parts[p]) != key(parts[p - 1])) joined.emplace_back();
    std::ranges::copy(parts[p], std::back_inserter(joined.back()));
  }
  return joined;
}

class Scheduler {
 public:
  Scheduler(const Model& model, SchedulerOptions options, AffineSchedule& result)
      : model_(model), options_(std::move(options)), result_(result) {}

  /// Adds rows until all instances of the graph's statements are in order. Returns whether it can.
  bool order(const DependenceGraph& graph, size_t depth) {
    const Parts components = graph.components();
    if (mostMissing(graph.statements) == 0) return orderLeaves(graph, components);
    if (const Parts parts = partsByPolicy(graph, components, depth); parts.size() > 1)
      return cut(graph, parts, depth);

    const RowProblem problem(model_, graph);
    std::optional<LoopRows> rows = nextRows(problem, graph);
    if (!rows && components.size() > 1) return cut(graph, partsByNeed(components), depth);
    if (!rows) rows = relax(problem, graph);
    if (!rows) return false;

    DependenceGraph inside = graph;
    size_t loops = 0;
    while (rows) {
      addLoop(*rows, inside);
      ++loops;
      const bool goesOn = options_.seeksBands && mostMissing(graph.statements) > 0 &&
                          !(isAtVectorLoop(graph.statements) &&
                            partsByPolicy(inside, inside.components(), depth + loops).size() > 1);
      rows = goesOn ? nextRows(problem, graph) : std::nullopt;
    }
    result_.bands.push_back({graph.statements, depth, loops});
    return order(inside, depth + loops);
  }

 private:
  std::vector<Affine> complement(size_t s) const {
    return complementOf(result_.times[s].rows, model_.statements[s].iterators);
  }

  /// How many more independent rows the deepest of them needs.
  int mostMissing(const StatementList& statements) const {
    size_t most = 0;
    for (const size_t s : statements) most = std::max(most, complement(s).size());
    return static_cast<int>(most);
  }

  Parts partsByDepth(const Parts& components) const {
    return joinAlike(components, [&](const StatementList& part) { return mostMissing(part); });
  }

  /// Whether all that they lack is a loop that was injected. A statement that is not as deep would
  /// need a test in each of its iterations.
  bool isAtVectorLoop(const StatementList& statements) const {
    return mostMissing(statements) == 1 && std::ranges::any_of(statements, [&](size_t s) {
             return options_.innermost.contains(s) && !complement(s).empty();
           });
  }

  Parts partsByPolicy(const DependenceGraph& graph, const Parts& components, size_t depth) const {
    if (options_.fusion == FusionPolicy::Minimal) return components;
    if (options_.fusion == FusionPolicy::Smart && (depth == 0 || isAtVectorLoop(graph.statements)))
      if (Parts parts = partsByDepth(components); parts.size() > 1) return parts;
    return joinAlike(components, [&](const StatementList& part) {
      const auto label = options_.apart.find(part.front());
      return label == options_.apart.end() ? 0 : label->second;
    });
  }

  /// For components that cannot all share a loop.
  Parts partsByNeed(const Parts& components) const {
    if (Parts parts = partsByDepth(components); parts.size() > 1) return parts;
    if (options_.fusion != FusionPolicy::Maximal) return components;
    return joinAlike(components, [&](const StatementList& part) { return part == components[0]; });
  }

  bool cut(const DependenceGraph& graph, const Parts& parts, size_t depth) {
    for (size_t p = 0; p < parts.size(); ++p) {
      for (const size_t s : parts[p]) result_.times[s].rows.emplace_back(p);
      if (!order(graph.among(parts[p]), depth)) return false;
    }
    return true;
  }

  bool orderLeaves(const DependenceGraph& graph, const Parts& components) {
    for (size_t p = 0; p < components.size(); ++p)
      result_.times[components[p].front()].rows.emplace_back(p);
    return components.size() == graph.statements.size();
  }

  /// Those that the options keep out of the statement's next row.
  Names withheld(size_t s) const {
    const auto found = options_.innermost.find(s);
    if (found == options_.innermost.end() || complement(s).size() <= found->second.size())
      return {};
    return found->second;
  }

  /// A statement with fewer loops than another may wait for the loop that suits it.
  std::optional<LoopRows> nextRows(const RowProblem& problem, const DependenceGraph& graph,
                                   const StatementList& freed = {}) {
    if (++programs_ > kMostPrograms) passQuota();
    const int most = mostMissing(graph.statements);
    std::map<size_t, RowDemand> demands;
    for (const size_t s : graph.statements)
      demands[s] = {result_.times[s].rows, std::ssize(complement(s)) == most, 0,
                    std::ranges::count(freed, s) > 0 ? Names() : withheld(s)};
    return problem.solve(demands);
  }

  /// Drops what is injected for one statement if that is enough, and otherwise for all.
  std::optional<LoopRows> relax(const RowProblem& problem, const DependenceGraph& graph) {
    StatementList bound = graph.statements;
    std::erase_if(bound, [&](size_t s) { return withheld(s).empty(); });
    Parts choices;
    for (const size_t s : bound) choices.push_back({s});
    if (bound.size() > 1) choices.push_back(bound);
    for (const StatementList& freed : choices) {
      std::optional<LoopRows> rows = nextRows(problem, graph, freed);
      if (!rows) continue;
      for (const size_t s : freed) options_.innermost.erase(s);
      result_.relaxed.insert(freed.begin(), freed.end());
      return rows;
    }
    return std::nullopt;
  }

  /// Leaves in the graph what lies within one iteration of the new loop.
  void addLoop(const LoopRows& rows, DependenceGraph& graph) {
    for (const auto& [s, row] : rows) {
      Time& time = result_.times[s];
      time.loops.insert(time.rows.size());
      time.rows.push_back(row);
    }
    for (GraphEdge& edge : graph.edges) {
      const Affine later = rows.at(edge.sink).substitute(asSink(model_.statements[edge.sink]));
      edge.pairs = join(std::move(edge.pairs), equal(later, rows.at(edge.source)));
      if (edge.tiedLoops > 0) --edge.tiedLoops;
    }
    std::erase_if(graph.edges, [](const GraphEdge& edge) { return isEmpty(edge.pairs); });
  }

  const Model& model_;
  SchedulerOptions options_;
  AffineSchedule& result_;
  int programs_ = 0;
};

}  // namespace

std::optional<AffineSchedule> scheduleAffinely(const Schedule& start,
                                               const SchedulerOptions& options,
                                               std::optional<size_t> root) {
  const Model& model = *start.model;
  const DependenceGraph graph =
      graphOf(start).among(root ? statementsIn(start.roots[*root]) : statementsIn(start));
  const auto isIrregular = [&](size_t s) { return !model.statements[s].limits.empty(); };
  if (std::ranges::any_of(graph.statements, isIrregular)) return std::nullopt;
  if (graph.statements.size() > kMostStatements || graph.edges.size() > kMostEdges) passQuota();

  AffineSchedule result;
  result.times = timesOf(start, result.quotients);
  for (const size_t s : graph.statements) result.times[s] = {{Affine(root.value_or(0))}};
  AffineSchedule first = result;
  if (!Scheduler(model, options, first).order(graph, 0)) return std::nullopt;
  if (first.relaxed.empty()) return first;
  // What was dropped may have cut a band short before that, so start again without it.
  SchedulerOptions fewer = options;
  for (const size_t s : first.relaxed) fewer.innermost.erase(s);
  result.relaxed = first.relaxed;
  return Scheduler(model, fewer, result).order(graph, 0) ? result : first;
}

}  // namespace lw
