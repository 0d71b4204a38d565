#include "schedule/settle.h"

#include <algorithm>
#include <numeric>

#include "analysis/dependences.h"
#include "schedule/equations.h"
#include "schedule/quotients.h"
#include "schedule/step_site.h"

namespace lw {
namespace {

// With these, and parameters below kLargestParameter, bounds stay far from overflow.
constexpr int64_t kLargestFactor = 1 << 10, kLargestShift = int64_t{1} << 32;

bool runsAlongIterators(const Schedule& schedule, size_t s) {
  const Names& iterators = schedule.model->statements[s].iterators;
  std::vector<int> loops(iterators.size());
  for (const Node* loop : loopsAround(schedule, s)) {
    const Affine& row = loop->rows.at(s);
    if (row.constant != 0 || row.terms.size() != 1 || row.terms.begin()->second != 1) return false;
    const auto iterator = std::ranges::find(iterators, loop->iteratorOf(s));
    if (iterator == iterators.end()) return false;
    loops[iterator - iterators.begin()] += loop->tile == 1 ? 1 : 0;
  }
  return std::ranges::count(loops, 1) == std::ssize(loops);
}

/// The loops around a statement that do not count tiles.
Path unitLoopsAround(const Schedule& schedule, size_t s) {
  Path loops = loopsAround(schedule, s);
  std::erase_if(loops, [](const Node* loop) { return loop->tile > 1; });
  return loops;
}

/// The loop whose tiles `tiles` counts for that statement, or null.
const Node* loopTiledBy(const Schedule& schedule, const Node& tiles, size_t s) {
  Path loops = unitLoopsAround(schedule, s);
  std::erase_if(loops, [&](const Node* loop) { return loop->rows.at(s) != tiles.rows.at(s); });
  if (loops.empty()) return nullptr;
  return std::ranges::max(loops, {}, [&](const Node* loop) {
    return std::pair(tiles.name.starts_with(loop->name + "/"),
                     std::ranges::includes(tiles.rows, loop->rows));
  });
}

/// A tile loop stays one if it cuts another loop's row, and no other loop counts its tiles.
bool isRegular(Schedule& schedule, const Node& tiles) {
  return std::ranges::all_of(tiles.rows, [&](const auto& entry) {
    const size_t s = entry.first;
    const Names own = quotientsIn(counterOf(tiles, s, schedule.quotients), schedule.quotients);
    return loopTiledBy(schedule, tiles, s) &&
           std::ranges::none_of(unitLoopsAround(schedule, s), [&](const Node* loop) {
             return !own.empty() && loop->rows.at(s).uses(own.back());
           });
  });
}

/// How a statement's iterators give way to the counters of its loops.
struct Change {
  Substitution values;  ///< Of the iterators.
  Names counters;
  Constraints ties;  ///< What else holds among the counters.
};

class Settler {
 public:
  explicit Settler(Schedule schedule) : schedule_(std::move(schedule)), model_(*schedule_.model) {}

  Schedule run() && {
    forEachLoop(schedule_, [&](const Path& path) {
      Node& loop = *const_cast<Node*>(path.back());
      if (loop.tile > 1 && !isRegular(schedule_, loop)) moveTileIntoRows(loop, schedule_.quotients);
    });
    for (size_t s = 0; s < model_.statements.size(); ++s)
      if (!runsAlongIterators(schedule_, s)) changes_[s] = changeFor(s);
    for (const auto& [name, buffer] : model_.buffers)
      if (buffer.kind == Buffer::Kind::Temporary && !buffer.persists) planSubscripts(name);

    for (Dependence& dependence : model_.dependences) changeVariables(dependence);
    for (size_t s = 0; s < model_.statements.size(); ++s) changeVariables(s);
    renumber();
    if (!schedule_.original) schedule_.original = schedule_.model;
    schedule_.model = std::make_shared<const Model>(std::move(model_));
    schedule_.quotients.clear();
    return std::move(schedule_);
  }

 private:
  void addInnermostLoop(size_t s, const std::string& name, const Affine& row) {
    const StepSite site(schedule_, s);
    Node& leaf = *site.placeAt(site.loops.size());
    leaf = {.children = {leaf}, .name = site.freeName(leaf, name), .rows = {{s, row}}};
  }

  /// A prime would make it the name of another iterator at a dependence's sink.
  std::string counterFor(std::string name, const Names& taken) const {
    std::ranges::replace_if(name, [](char c) { return c == '/' || c == '\''; }, '_');
    while (std::ranges::count(taken, name) > 0 || model_.parameters.contains(name)) name += '_';
    return name;
  }

  void requireChangeable(size_t s, const std::vector<Affine>& rows) const {
    const Statement& statement = model_.statements[s];
    if (!statement.limits.empty())
      reject(
          "{} is in a loop whose length depends on data, so its loops may only be tiled and moved",
          statement.name);
    const auto isHuge = [](const auto& term) { return std::abs(term.second) > kLargestFactor; };
    const bool becomesCode = !model_.buffers.empty();
    for (const Affine& row : rows)
      if (becomesCode &&
          (std::abs(row.constant) > kLargestShift || std::ranges::any_of(row.terms, isHuge)))
        reject("a loop counts {} for {}, which could overflow", toString(row), statement.name);
  }

  Change changeFor(size_t s) {
    const Names& iterators = model_.statements[s].iterators;
    std::vector<Affine> rows;
    Affine all;
    for (const Node* loop : unitLoopsAround(schedule_, s)) {
      rows.push_back(loop->rows.at(s));
      for (const auto& term : rows.back().terms) all.terms[term.first] = 1;
    }
    requireChangeable(s, rows);
    Names unknowns = quotientsIn(all, schedule_.quotients);
    const Constraints definitions = definitionsOf(unknowns, schedule_.quotients);
    for (const std::string& iterator : missingCounters(rows, iterators, unknowns))
      addInnermostLoop(s, iterator, Affine::of(iterator));
    unknowns.insert(unknowns.end(), iterators.begin(), iterators.end());

    // Until the iterators are gone, a counter's name could be taken for one of theirs.
    Change change;
    std::vector<Affine> equations;
    Substitution names;
    const auto addCounter = [&](const std::string& standIn, const std::string& name) {
      change.counters.push_back(counterFor(name, change.counters));
      names[standIn] = Affine::of(change.counters.back());
    };
    for (const Node* loop : unitLoopsAround(schedule_, s)) {
      equations.push_back(loop->rows.at(s) - Affine::of("@" + loop->name));
      addCounter("@" + loop->name, loop->name);
    }
    const Solutions solutions = solve(std::move(equations), unknowns);
    for (const std::string& name : solutions.free) {
      addInnermostLoop(s, "u", Affine::of(name));
      addCounter(name, loopsAround(schedule_, s).back()->name);
    }
    for (const auto& [name, value] : solutions.values)
      change.values[name] = value.substitute(names);
    change.ties = substitute(definitions, change.values);
    for (const Affine& equation : solutions.leftover)
      change.ties = join(std::move(change.ties), equal(equation.substitute(names), 0));
    return change;
  }

  /// For each of the loops that unitLoopsAround() gives.
  Names countersOf(size_t s) const {
    if (changes_.contains(s)) return changes_.at(s).counters;
    Names counters;
    for (const Node* loop : unitLoopsAround(schedule_, s)) counters.push_back(loop->iteratorOf(s));
    return counters;
  }

  /// A temporary has an element for each iteration of the loops around its declaration. If all its
  /// users count those iterations alike, the new counters name the elements, so that a loop still
  /// confines it to one value.
  void planSubscripts(const std::string& temporary) {
    const size_t own = model_.buffers.at(temporary).extents.size();
    std::set<std::vector<Affine>> spellings, countings;
    std::map<size_t, std::vector<Expr>> planned;
    for (size_t s = 0; s < model_.statements.size(); ++s) {
      for (const Expr& access : accessesOf(model_.statements[s])) {
        if (access.name != temporary) continue;
        std::vector<Affine> subscripts;
        for (size_t d = own; d < access.operands.size(); ++d) subscripts.push_back(access[d].index);
        std::vector<Affine> rows;
        planned[s].clear();
        if (!findLoopsThatName(s, subscripts, rows, planned[s])) return;
        spellings.insert(std::move(subscripts));
        countings.insert(std::move(rows));
      }
    }
    const auto isChanged = [&](const auto& user) { return changes_.contains(user.first); };
    if (spellings.size() == 1 && countings.size() == 1 && std::ranges::any_of(planned, isChanged))
      subscripts_[temporary] = std::move(planned);
  }

  /// Whether some of the statement's loops are fixed by the subscripts, and fix them in turn.
  bool findLoopsThatName(size_t s, const std::vector<Affine>& subscripts, std::vector<Affine>& rows,
                         std::vector<Expr>& counters) const {
    Names named = model_.statements[s].iterators, others;
    std::erase_if(named, [&](const std::string& iterator) {
      return std::ranges::count(subscripts, Affine::of(iterator)) == 0;
    });
    if (named.size() != subscripts.size()) return false;
    const auto isFixed = [&](const Affine& row) {
      return std::ranges::all_of(row.terms, [&](const auto& term) {
        return std::ranges::count(named, term.first) + std::ranges::count(others, term.first) > 0 ||
               model_.parameters.contains(term.first);
      });
    };
    for (const auto& [name, quotient] : schedule_.quotients)
      if (isFixed(quotient.dividend)) others.push_back(name);
    const Path loops = unitLoopsAround(schedule_, s);
    const Names names = countersOf(s);
    for (size_t d = 0; d < loops.size() && !missingCounters(rows, named, others).empty(); ++d) {
      if (!isFixed(loops[d]->rows.at(s))) continue;
      rows.push_back(loops[d]->rows.at(s));
      counters.push_back(indexOf(Affine::of(names[d])));
    }
    return missingCounters(rows, named, others).empty();
  }

  Expr changed(size_t s, const Expr& expr) const {
    const auto change = changes_.find(s);
    return rewrite(expr, [&](const Expr& e) -> std::optional<Expr> {
      if (e.op == Op::Index && change != changes_.end())
        return substitute(e, change->second.values);
      if (e.op != Op::Load || !subscripts_.contains(e.name)) return std::nullopt;
      Expr element = e;
      element.operands.resize(model_.buffers.at(e.name).extents.size());
      for (Expr& subscript : element.operands) subscript = changed(s, subscript);
      std::ranges::copy(subscripts_.at(e.name).at(s), std::back_inserter(element.operands));
      return element;
    });
  }

  void changeVariables(Dependence& dependence) const {
    Substitution values;
    Constraints ties;
    const auto add = [&](size_t s, bool isSink) {
      const auto found = changes_.find(s);
      if (found == changes_.end()) return;
      const Change& change = found->second;
      const Substitution names = isSink ? asSink({.iterators = change.counters}) : Substitution();
      for (const std::string& iterator : model_.statements[s].iterators)
        values[isSink ? iterator + "'" : iterator] = change.values.at(iterator).substitute(names);
      ties = join(std::move(ties), substitute(change.ties, names));
    };
    add(dependence.source, false);
    add(dependence.sink, true);
    dependence.pairs = join(substitute(std::move(dependence.pairs), values), ties);
    dependence.sourceAccess = changed(dependence.source, dependence.sourceAccess);
    dependence.sinkAccess = changed(dependence.sink, dependence.sinkAccess);
  }

  /// The source loop that a row is mostly along: that of its innermost iterator.
  static int sourceLoopOf(const Statement& statement, const Affine& row) {
    for (size_t d = statement.loops.size(); d-- > 0;)
      if (row.uses(statement.iterators[d])) return statement.loops[d];
    return -1;
  }

  void changeVariables(size_t s) {
    Statement& statement = model_.statements[s];
    forEachPart(statement, [&](Expr& part) { part = changed(s, part); });
    const std::vector<Node*> loops = loopsToChange(schedule_, s);
    for (Node* loop : loops)
      for (Pack& pack : loop->packs)
        if (pack.statement == s) pack.value = changed(s, pack.value);
    if (!changes_.contains(s)) return;

    const Change& change = changes_.at(s);
    const Path units = unitLoopsAround(schedule_, s);
    std::vector<int> sourceLoops;
    for (const Node* loop : units) sourceLoops.push_back(sourceLoopOf(statement, loop->rows.at(s)));
    for (const Node* loop : loops) {
      const Node* unit = loop->tile == 1 ? loop : loopTiledBy(schedule_, *loop, s);
      along_[loop->name][s] = change.counters[std::ranges::find(units, unit) - units.begin()];
    }
    statement.domain = join(substitute(std::move(statement.domain), change.values), change.ties);
    statement.iterators = change.counters;
    statement.loops = std::move(sourceLoops);
  }

  void renumber() {
    const std::vector<size_t> order = statementsIn(schedule_);
    std::vector<size_t> numbers(order.size());
    std::vector<Statement> statements;
    for (const size_t s : order) {
      numbers[s] = statements.size();
      statements.push_back(std::move(model_.statements[s]));
    }
    model_.statements = std::move(statements);
    for (Dependence& dependence : model_.dependences) {
      dependence.source = numbers[dependence.source];
      dependence.sink = numbers[dependence.sink];
    }
    for (Node& root : schedule_.roots) renumber(root, numbers);
  }

  void renumber(Node& node, const std::vector<size_t>& numbers) const {
    if (node.statement) node.statement = numbers[*node.statement];
    std::map<size_t, Affine> rows;
    for (const auto& [s, row] : node.rows)
      rows[numbers[s]] = changes_.contains(s) ? Affine::of(along_.at(node.name).at(s)) : row;
    node.rows = std::move(rows);
    for (Pack& pack : node.packs) pack.statement = numbers[pack.statement];
    for (Node& child : node.children) renumber(child, numbers);
  }

  Schedule schedule_;
  Model model_;
  std::map<size_t, Change> changes_;
  /// By temporary and then by user, what follows its own subscripts.
  std::map<std::string, std::map<size_t, std::vector<Expr>>> subscripts_;
  /// By the loop's name and then by statement, the counter that is its new row.
  std::map<std::string, std::map<size_t, std::string>> along_;
};

}  // namespace

bool isSettled(const Schedule& schedule) {
  const std::vector<size_t> order = statementsIn(schedule);
  return std::ranges::is_sorted(order) &&
         std::ranges::all_of(order, [&](size_t s) { return runsAlongIterators(schedule, s); });
}

Schedule settled(Schedule schedule) {
  if (isSettled(schedule)) return schedule;
  recogniseTiles(schedule);
  return settledAsItStands(std::move(schedule));
}

Schedule settledAsItStands(Schedule schedule) { return Settler(std::move(schedule)).run(); }

}  // namespace lw
