#include "schedule/legality.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "analysis/dependences.h"
#include "analysis/sets.h"
#include "analysis/subscripts.h"
#include "ir/certain.h"
#include "schedule/crossing.h"
#include "schedule/data_limits.h"
#include "schedule/script.h"
#include "schedule/settle.h"
#include "schedule/storage.h"

namespace lw {
namespace {

constexpr int64_t kLargestRegisterTile = 2048;
constexpr int64_t kMostUnrolledCopies = 256;
constexpr double kLargestPack = 1 << 26;

class Checker {
 public:
  explicit Checker(const Schedule& schedule)
      : schedule_(schedule), model_(*schedule.model), crossings_(crossingsOf(schedule)) {}

  std::vector<std::string> run() && {
    for (const Crossing& crossing : crossings_) checkOrder(crossing);
    forEachLoop(schedule_, [&](const Path& path) {
      const Node& loop = *path.back();
      if (loop.isPoint()) checkPointLoop(path);
      if (loop.mapping == Mapping::Parallel) checkParallel(path);
      if (loop.collapsed) checkCollapsed(path);
      for (const Pack& pack : loop.packs) checkPack(path, pack);
      for (const std::string& buffer : loop.accumulators) checkAccumulator(path, buffer);
    });
    for (const auto& [name, buffer] : model_.buffers) {
      if (buffer.kind == Buffer::Kind::Temporary && !schedule_.expanded.contains(name))
        checkStaysScalar(name);
      if (buffer.persists) checkPersists(name);
    }
    std::ranges::move(faultsOfLimits(schedule_), std::back_inserter(faults_));
    return std::move(faults_);
  }

 private:
  template <class... Arguments>
  void fault(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    faults_.push_back(fmt::format(format, std::forward<Arguments>(arguments)...));
  }

  void breaks(const Crossing& crossing) {
    const Model& named = schedule_.original ? *schedule_.original : model_;
    const size_t number = crossing.dependence - model_.dependences.data();
    fault("it breaks a dependence: {}", describe(named, named.dependences[number]));
  }

  // Once settled, the statements are numbered in the order of the tree.
  void checkOrder(const Crossing& crossing) {
    const Dependence& dependence = *crossing.dependence;
    if (dependence.reorderable) return;
    for (size_t depth = 0; depth < crossing.loops.size(); ++depth) {
      const Node& loop = *crossing.loops[depth];
      const auto [forward, backward] = crossing.directions[depth];
      const bool isUnordered =
          loop.isThreaded() || (loop.mapping == Mapping::Vector && !holdsAcrossLanes(dependence));
      if (backward || (forward && isUnordered)) return breaks(crossing);
    }
    if (crossing.tiedDepth == crossing.loops.size() && dependence.source > dependence.sink)
      breaks(crossing);
  }

  void checkPointLoop(const Path& path) {
    const Node& loop = *path.back();
    const Node* tile = tileAround(path, path.size() - 1);
    if (loop.tile != 1 || !tile)
      return fault("loop {} must be the innermost loop of a tile to be written out", loop.name);
    if (loop.mapping == Mapping::Vector && !isInnermost(loop))
      fault("the vector loop {} must be innermost", loop.name);
    if (!isInnermost(loop) && !(holdsOneLoop(loop) && loop.children[0].isPoint()))
      fault("loop {} may hold only statements, or one unrolled or vector loop", loop.name);
    if (loop.collapsed || !loop.packs.empty() || !loop.accumulators.empty())
      fault("loop {} is written out, so nothing can be placed at it", loop.name);

    double points = 1, copies = 1;
    for (size_t depth = 0; depth < path.size(); ++depth) {
      if (!path[depth]->isPoint()) continue;
      const int64_t length = tileLength(path, depth).value_or(1);
      points *= length;
      // The lanes of a vector are a power of two.
      copies *= path[depth]->mapping == Mapping::Vector ? length / (length & -length) : length;
    }
    if (points > kLargestRegisterTile || copies > kMostUnrolledCopies)
      fault("the tile at loop {} is too large to write out", loop.name);
  }

  void checkParallel(const Path& path) {
    const Node& loop = *path.back();
    if (std::ranges::count(path, Mapping::Parallel, &Node::mapping) > 1)
      fault("loop {} is inside another parallel loop; collapse them instead", loop.name);
    for (const std::string& buffer : reducedBy(path, crossings_)) {
      if (loop.dynamic)
        fault(
            "'{}' is reduced across loop {}, and dynamic would make its rounding differ from run "
            "to run",
            buffer, loop.name);
      if (!isOnlyReduced(loop, buffer))
        fault("'{}' is reduced across loop {}, which also uses it in another way", buffer,
              loop.name);
    }
  }

  bool isOnlyReduced(const Node& loop, const std::string& buffer) const {
    std::set<std::optional<Op>> operators;
    for (const size_t s : statementsIn(loop)) {
      const Statement& statement = model_.statements[s];
      for (const Expr& access : accessesOf(statement))
        if (access.name == buffer)
          operators.insert(access == statement.target ? statement.reduction : std::nullopt);
    }
    return operators.size() == 1 && operators.begin()->has_value();
  }

  void checkCollapsed(const Path& path) {
    const Node* parent = path.size() > 1 ? path[path.size() - 2] : nullptr;
    if (!parent || !parent->isThreaded() || !holdsOneLoop(*parent) || !parent->packs.empty())
      fault("the collapsed loop {} must be all that a parallel loop holds", path.back()->name);
  }

  void checkPack(const Path& path, const Pack& pack) {
    const Statement& statement = model_.statements[pack.statement];
    const std::string text = toString(pack.value);
    const std::vector<Expr> loads = loadsOf(pack.value);
    if (statement.guard || !alwaysEvaluates(statement.value, pack.value))
      return fault("{} is evaluated only under a condition", text);
    if (!statement.limits.empty())
      return fault("{} is in a loop whose length depends on data", text);
    if (std::ranges::count(loads, statement.target) > 0)
      return fault("{} reads what {} writes", text, statement.name);
    for (const Crossing& crossing : crossings_)
      if (crossing.dependence->sink == pack.statement && crossing.isWithinIterationOf(path) &&
          std::ranges::count(loads, crossing.dependence->sinkAccess) > 0)
        return breaks(crossing);
    for (const Expr& load : loads)
      if (model_.buffers.at(load.name).kind == Buffer::Kind::Temporary &&
          lifetimeOf(schedule_, load.name).loops.size() > path.size())
        return fault("'{}' has no value yet at loop {}", load.name, path.back()->name);

    const PackShape shape = shapeOf(schedule_, pack, path.size() - 1);
    double elements = 1;
    for (const size_t depth : shape.depths) {
      const std::optional<int64_t> length = tileLength(shape.path, depth);
      if (!length)
        return fault("loop {} must be tiled to bound the pack of {}", shape.path[depth]->name,
                     text);
      elements *= *length;
    }
    if (elements > kLargestPack) return fault("the pack of {} is too large", text);
    if (!projectsExactly(shape.uses, shape.repeats))
      fault("the elements of {} that are used have gaps between them", text);
  }

  void checkAccumulator(const Path& path, const std::string& buffer) {
    const std::string& at = path.back()->name;
    std::vector<size_t> writers = statementsIn(*path.back());
    std::erase_if(writers, [&](size_t s) { return model_.statements[s].target.name != buffer; });
    if (writers.size() != 1) return fault("one statement in loop {} must write '{}'", at, buffer);
    const Statement& statement = model_.statements[writers[0]];
    const Buffer& held = model_.buffers.at(buffer);
    const bool isLocalScalar = held.kind == Buffer::Kind::Temporary && held.extents.empty();
    if (statement.guard && !statement.reduction && !isLocalScalar)
      return fault("'{}' is written under a condition, and is not a reduction", buffer);

    const Path around = loopsAround(schedule_, writers[0]);
    std::vector<std::string> points;
    for (size_t depth = path.size() - 1; depth < around.size(); ++depth) {
      const Node& loop = *around[depth];
      const std::string& iterator = loop.iteratorOf(writers[0]);
      const bool moves = usesIndex(statement.target, iterator);
      if (loop.isThreaded() || !loop.packs.empty() || !(isInnermost(loop) || holdsOneLoop(loop)))
        return fault("the loops from {} inwards must be a serial, perfect nest with no pack", at);
      if (depth >= path.size() && std::ranges::count(loop.accumulators, buffer) > 0)
        return fault("'{}' is already in registers at loop {}", buffer, loop.name);
      if (moves && !loop.isPoint())
        return fault("{} moves along loop {}", toString(statement.target), loop.name);
      if (!moves && loop.mapping == Mapping::Vector && !statement.reduction)
        return fault("{} is not a reduction, so lanes cannot share it", toString(statement.target));
      if (jumpsAlong(statement.target, iterator))
        return fault("points of the tile may share elements of {}", toString(statement.target));
      if (moves) points.push_back(iterator);
    }
    for (const Expr& subscript : statement.target.operands)
      if (std::ranges::count_if(points, [&](auto& name) { return usesIndex(subscript, name); }) > 1)
        return fault("points of the tile share elements of {}", toString(statement.target));
    // Nothing may look at the target meanwhile, nor change its subscripts.
    const auto isHeld = [&](const Expr& access) {
      return access.name == buffer || contains(statement.target, access);
    };
    for (const Crossing& crossing : crossings_) {
      const Dependence& dependence = *crossing.dependence;
      if ((isHeld(dependence.sourceAccess) || isHeld(dependence.sinkAccess)) &&
          crossing.isWithinRunOf(path) && dependence.kind != Dependence::Kind::Output)
        return breaks(crossing);
    }
  }

  /// Whether one loop that is written out holds all its uses, directly inside its lifetime.
  bool livesInRegisterTile(const Lifetime& lifetime) const {
    std::set<const Node*> next;
    for (const size_t s : lifetime.users) {
      const Path path = loopsAround(schedule_, s);
      next.insert(path.size() > lifetime.loops.size() ? path[lifetime.loops.size()] : nullptr);
    }
    return next.size() == 1 && *next.begin() && (*next.begin())->isPoint();
  }

  void checkStaysScalar(const std::string& temporary) {
    const Lifetime lifetime = lifetimeOf(schedule_, temporary);
    const size_t own = model_.buffers.at(temporary).extents.size();
    for (const Node* loop : std::span(lifetime.confinedBy).subspan(own)) {
      if (!loop || (loop->tile > 1 && !livesInRegisterTile(lifetime)))
        return fault("several values of '{0}' are alive at once; add 'expand {0}'", temporary);
    }
  }

  /// It must be one variable for each thread, whose iterations are consecutive and in order.
  void checkPersists(const std::string& temporary) {
    const auto [loops, confinedBy, users] = lifetimeOf(schedule_, temporary);
    const auto isSingle = [](const Node* loop) { return loop && loop->tile == 1; };
    const bool isInOrder = confinedBy.size() == 1 || loops == confinedBy;
    if (!isInOrder || !std::ranges::all_of(confinedBy, isSingle) ||
        std::ranges::any_of(loops, &Node::dynamic))
      fault("'{}' may keep its value from one iteration to the next", temporary);
  }

  const Schedule& schedule_;
  const Model& model_;
  std::vector<Crossing> crossings_;
  std::vector<std::string> faults_;
};

}  // namespace

std::vector<std::string> faultsOf(const Schedule& schedule) {
  if (isSettled(schedule)) return Checker(schedule).run();
  try {
    const Schedule plain = settled(schedule);
    return Checker(plain).run();
  } catch (const ScriptError& error) {
    return {error.what()};
  }
}

}  // namespace lw
