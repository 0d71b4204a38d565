#include "codegen/program.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/scans.h"
#include "analysis/sets.h"
#include "codegen/hoist_guards.h"
#include "codegen/memory_plan.h"
#include "schedule/crossing.h"
#include "schedule/data_limits.h"
#include "schedule/storage.h"

namespace lw {
namespace {

/// Whether some bound lets inner loops run longer as `loop` goes on.
bool grows(const Model& model, const Node& loop) {
  return std::ranges::any_of(loop.rows, [&](const auto& entry) {
    const Statement& statement = model.statements[entry.first];
    return std::ranges::any_of(statement.domain, [&](const Affine& bound) {
      return bound.coefficient(loop.iteratorOf(entry.first)) > 0 &&
             std::ranges::any_of(statement.iterators,
                                 [&](auto& name) { return bound.coefficient(name) < 0; });
    });
  });
}

class Lowering {
 public:
  explicit Lowering(const Schedule& schedule)
      : schedule_(schedule),
        model_(*schedule.model),
        crossings_(crossingsOf(schedule)),
        memory_(schedule, program_) {
    forEachLoop(schedule, [&](const Path& path) {
      variables_[path.back()->name] = Affine::of(memory_.variableFor(path.back()->name));
    });
  }

  Program run() && {
    program_.fp = model_.fp;
    program_.signedWraps = model_.region.signedWraps;
    for (const Node& root : schedule_.roots) program_.items.push_back(lowerNode(root));
    program_.scans = scansBehind(model_, copiedAccesses_);
    hoistGuards(program_);
    return std::move(program_);
  }

 private:
  struct Packed {
    Pack pack;
    Expr element;
  };

  Item lowerNode(const Node& node) {
    if (!node.isLoop()) return {.action = lowerStatement(*node.statement)};
    path_.push_back(&node);
    Item item = headerOf(path_, path_.size() - 1);
    item.collapsed = node.collapsed;
    item.unrollFactor = node.unrollFactor;
    item.streaming = node.streaming;
    program_.streams |= node.streaming;
    if (const Limit* limit = limitStartingAt(model_, path_)) applyLimit(*limit, item);
    if (node.mapping == Mapping::Parallel) spreadOverThreads(item);
    for (const Pack& pack : node.packs) item.children.push_back(lowerPack(pack));
    for (const Node& child : node.children) item.children.push_back(lowerNode(child));
    if (node.mapping == Mapping::Parallel) copies_.clear();
    path_.pop_back();
    return item;
  }

  Item headerOf(const Path& path, size_t depth) {
    const Node& loop = *path[depth];
    Item item{.variable = memory_.variableFor(loop.name)};
    if (!loop.isPoint()) return item;
    item.mapping = loop.mapping;
    item.origin = tileOrigin(path, depth).substitute(variables_);
    item.length = *tileLength(path, depth);
    return item;
  }

  /// An expression of a statement's, on the loops' variables and the storage.
  Expr place(size_t s, const Expr& expr, bool usesPacks = true) const {
    const Substitution iterators = iteratorsOf(s);
    return rewrite(expr, [&](const Expr& e) -> std::optional<Expr> {
      for (const auto& [pack, element] : packed_)
        if (usesPacks && pack.statement == s && pack.value == e) return element;
      if (e.op == Op::Index) return substitute(e, iterators);
      if (e.op == Op::Indirect) return make(Op::Indirect, {place(s, e[0], usesPacks)});
      if (e.op != Op::Load) return std::nullopt;
      Expr moved = e;
      for (Expr& subscript : moved.operands) subscript = place(s, subscript, usesPacks);
      return copies_.contains(e.name) ? copies_.at(e.name).elementFor(moved)
                                      : memory_.contract(moved);
    });
  }

  /// Points of a statement's, within the tiles of `path`.
  Constraints placed(size_t s, Constraints domain, const Path& path) const {
    const Statement& statement = model_.statements[s];
    for (const auto& [iterator, counts, value, outside] : statement.limits)
      if (counts)
        std::ranges::replace(domain, kEndless - Affine::of(iterator),
                             Affine::of(tripsName(statement, iterator)) - 1 - Affine::of(iterator));
    return join(substitute(domain, iteratorsOf(s)),
                substitute(tileConstraints(schedule_, s, path), variables_));
  }

  static std::string tripsName(const Statement& statement, const std::string& iterator) {
    return fmt::format("lw_length{}", std::ranges::find(statement.iterators, iterator) -
                                          statement.iterators.begin());
  }

  Action lowerStatement(size_t s) {
    const Statement& statement = model_.statements[s];
    Action action{{},
                  placed(s, statement.domain, path_),
                  place(s, statement.target),
                  place(s, statement.value)};
    if (statement.guard) action.guard = place(s, *statement.guard);
    action.reduction = statement.reduction;
    for (Path path; const Node* loop : path_) {
      path.push_back(loop);
      if (const Limit* limit = limitStartingAt(model_, path); limit && limit->counts)
        action.loops.push_back(tripsName(statement, limit->iterator));
      if (std::ranges::count(loop->accumulators, statement.target.name) > 0)
        action.accumulatesFrom = action.loops.size();
      action.loops.push_back(memory_.variableFor(loop->name));
    }
    return action;
  }

  void applyLimit(const Limit& limit, Item& item) {
    const size_t s = path_.back()->rows.begin()->first;
    const Statement& statement = model_.statements[s];
    const Expr value = place(s, limit.value);
    const Path outside(path_.begin(), path_.end() - 1);
    // The tiles of a loop that the source has inside this one do not decide whether it is reached.
    const auto own = std::ranges::find(statement.iterators, limit.iterator);
    Path around = outside;
    std::erase_if(around, [&](const Node* loop) {
      return std::count(own, statement.iterators.end(), loop->iteratorOf(s)) > 0;
    });
    const Constraints reached = placed(s, limit.outside, around);
    if (limit.counts) {
      item.trips = {tripsName(statement, limit.iterator), value};
      item.reached = reached;
      return;
    }
    // The loop goes on while it does for any of the iterations that run side by side in it.
    const Expr flag = load(kGoesOn, Type::I32, {indexOf(0)});
    Action test{variablesOf(path_), reached, flag, make(Op::BitOr, {flag, value})};
    Names inside;
    for (const Node* loop : loopsAround(schedule_, s))
      if (loop->tile == 1 && usesIndex(limit.value, loop->iteratorOf(s)) &&
          std::ranges::count(outside, loop) == 0)
        inside.push_back(memory_.variableFor(loop->name));
    std::ranges::copy(inside, std::back_inserter(test.loops));
    Item nest{.action = std::move(test)};
    for (size_t d = inside.size(); d-- > 0;)
      nest = {.children = {std::move(nest)}, .variable = inside[d]};
    item.probe.push_back(std::move(nest));
  }

  /// The pack lies in the order in which the statement reads it.
  Item lowerPack(const Pack& pack) {
    PackShape shape = shapeOf(schedule_, pack, path_.size() - 1);
    std::vector<int64_t> extents;
    std::vector<Expr> subscripts;
    for (const size_t depth : shape.depths) {
      extents.push_back(*tileLength(shape.path, depth));
      const Affine offset = Affine::of(shape.path[depth]->name) - tileOrigin(shape.path, depth);
      subscripts.push_back(indexOf(offset.substitute(variables_)));
    }
    const Expr source = loadsOf(pack.value).front();
    const bool perThread = std::ranges::any_of(path_, &Node::isThreaded);
    const Expr element = load(memory_.addPack(source.name, pack.value.type, extents, perThread),
                              pack.value.type, subscripts);
    packed_.push_back({pack, element});

    // It is filled in the order in which its source lies, down to a register tile.
    std::ranges::stable_sort(shape.depths, {}, [&](size_t depth) {
      const Node& loop = *shape.path[depth];
      const std::string& iterator = loop.iteratorOf(pack.statement);
      if (loop.isPoint()) return 2;
      return !source.operands.empty() && usesIndex(source.operands.back(), iterator) ? 1 : 0;
    });
    Path loops = path_;
    for (const size_t depth : shape.depths) loops.push_back(shape.path[depth]);
    Item nest{.action = Action{variablesOf(loops),
                               substitute(projectOut(shape.uses, shape.repeats), variables_),
                               element, place(pack.statement, pack.value, false)}};
    for (size_t i = shape.depths.size(); i-- > 0;) {
      Item loop = headerOf(shape.path, shape.depths[i]);
      loop.children.push_back(std::move(nest));
      nest = std::move(loop);
    }
    const bool isShared = !perThread && std::ranges::any_of(shape.path, &Node::isThreaded);
    if (isShared && !nest.action && !nest.isPoint()) {
      nest.mapping = Mapping::Parallel;
      nest.workPerRun = workPerRun(pack.statement, path_);
    }
    return nest;
  }

  void spreadOverThreads(Item& item) {
    const Node& loop = *path_.back();
    item.mapping = Mapping::Parallel;
    item.dynamic = loop.dynamic;
    item.growing = grows(model_, loop);
    const Path outside(path_.begin(), path_.end() - 1);
    item.workPerRun = workPerRun(
        std::ranges::max(statementsIn(loop), {},
                         [&](size_t s) { return model_.statements[s].iterators.size(); }),
        outside);
    for (const std::string& buffer : reducedBy(path_, crossings_)) {
      copies_.emplace(buffer, memory_.addCopy(buffer));
      item.partials.push_back(partialOf(buffer, outside));
      for (const Statement& statement : model_.statements)
        std::ranges::copy_if(accessesOf(statement), std::back_inserter(copiedAccesses_),
                             [&](const Expr& access) { return access.name == buffer; });
    }
  }

  Partial partialOf(const std::string& buffer, const Path& outside) {
    Partial partial;
    std::vector<Box> boxes;
    for (const size_t s : statementsIn(*path_.back())) {
      const Statement& statement = model_.statements[s];
      if (statement.target.name != buffer) continue;
      partial.update = statement.value;
      const Substitution iterators = iteratorsOf(s);
      Names inside;
      for (const Node* loop : loopsAround(schedule_, s))
        if (loop->tile == 1 && std::ranges::count(outside, loop) == 0)
          inside.push_back(memory_.variableFor(loop->name));
      boxes.push_back(boxAround(*spansOf(substitute(statement.target, iterators)),
                                substitute(statement.domain, iterators), inside));
    }
    partial.box = hullOf(boxes);
    Expr element = load(buffer, model_.buffers.at(buffer).element, {});
    for (size_t d = 0; d < partial.box.first.size(); ++d) {
      partial.counters.push_back(fmt::format("lw_e{}", d));
      element.operands.push_back(indexOf(Affine::of(partial.counters.back())));
    }
    partial.shared = memory_.contract(element);
    partial.own = copies_.at(buffer).elementFor(element);
    return partial;
  }

  /// About how many instances run in an iteration of `outside`. None if it holds only tile loops,
  /// unless the statement has one loop and others have more, so that it is little of the work.
  std::optional<Expr> workPerRun(size_t s, const Path& outside) const {
    const Statement& statement = model_.statements[s];
    const auto isNest = [](const Statement& other) { return other.iterators.size() > 1; };
    if (std::ranges::count(outside, 1, &Node::tile) == 0 &&
        (isNest(statement) || std::ranges::none_of(model_.statements, isNest)))
      return std::nullopt;
    const Box box = iterationBox(statement);
    Expr work = real(1, Type::F64);
    for (size_t d = 0; d < statement.iterators.size(); ++d) {
      const auto fixes = [&](const Node* loop) {
        return loop->tile == 1 && loop->rows.at(s).uses(statement.iterators[d]);
      };
      if (std::ranges::none_of(outside, fixes))
        work = make(Op::Multiply, {work, cast(Type::F64, extentOf(box, d))});
    }
    return work;
  }

  Substitution iteratorsOf(size_t statement) const {
    Substitution iterators = iteratorsFromLoops(schedule_, statement);
    for (auto& entry : iterators) entry.second = entry.second.substitute(variables_);
    return iterators;
  }

  Names variablesOf(const Path& path) {
    Names names;
    for (const Node* loop : path) names.push_back(memory_.variableFor(loop->name));
    return names;
  }

  const Schedule& schedule_;
  const Model& model_;
  std::vector<Crossing> crossings_;
  Program program_;
  MemoryPlan memory_;
  Substitution variables_;  ///< By the name of their loops.
  Path path_;
  std::vector<Packed> packed_;
  std::vector<Expr> copiedAccesses_;
  std::map<std::string, MemoryPlan::Copy> copies_;  ///< Of the parallel loop being lowered.
};

}  // namespace

Program lower(const Schedule& schedule) { return Lowering(schedule).run(); }

std::vector<const Action*> actionsIn(const Item& item) {
  if (item.action) return {&*item.action};
  std::vector<const Action*> actions;
  for (const Item& child : item.children)
    std::ranges::copy(actionsIn(child), std::back_inserter(actions));
  return actions;
}

}  // namespace lw
