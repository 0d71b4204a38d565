#include "search/cost_model.h"

#include <algorithm>
#include <cmath>

#include "analysis/extents.h"
#include "analysis/subscripts.h"

namespace lw {
namespace {

// A core of the last ten years, near enough to rank schedules.
constexpr double kCyclesPerSecond = 2.5e9;
constexpr double kArithmeticPerCycle = 2, kLoadsPerCycle = 2, kLatency = 4;
constexpr double kL2BytesPerCycle = 32, kL3BytesPerCycle = 10, kMemoryBytesPerCycle = 4;
constexpr double kForkCycles = 5000, kCyclesPerPackedElement = 1.5;

/// The cycles that one statement takes under a schedule.
class StatementCost {
 public:
  StatementCost(const Schedule& schedule, size_t number, const Conditions& conditions)
      : statement_(schedule.model->statements[number]),
        number_(number),
        conditions_(conditions),
        path_(loopsAround(schedule, number)) {
    for (const std::string& iterator : statement_.iterators)
      extents_[iterator] = estimateExtent(statement_, iterator, conditions.sizes).values;
  }

  /// `shared` names arrays that a fused statement has brought into the cache.
  double cycles(const std::set<std::string>& shared) const {
    const double serial = std::max(computeCycles(), trafficCycles(shared)) + packCycles();
    const size_t fork = std::ranges::find_if(path_, &Node::isThreaded) - path_.begin();
    if (fork == path_.size()) return serial;
    double turns = tripsOf(fork);
    for (size_t d = fork + 1; d < path_.size() && path_[d]->collapsed; ++d) turns *= tripsOf(d);
    return serial * std::ceil(turns / conditions_.threads) / turns + kForkCycles * runsOf(fork);
  }

 private:
  const std::string& iteratorAt(size_t depth) const { return path_[depth]->iteratorOf(number_); }

  /// How many values an iterator takes in one run of the loop at `depth`.
  double spanOf(const std::string& iterator, size_t depth) const {
    double span = extents_.at(iterator);
    for (size_t d = 0; d < depth; ++d)
      if (iteratorAt(d) == iterator) span = std::min<double>(span, path_[d]->tile);
    return span;
  }

  double tripsOf(size_t depth) const {
    return std::ceil(spanOf(iteratorAt(depth), depth) / path_[depth]->tile);
  }

  /// Partial tiles count as whole ones.
  double runsOf(size_t depth) const {
    double runs = 1;
    for (const auto& [iterator, extent] : extents_)
      runs *= std::ceil(extent / spanOf(iterator, depth));
    return runs;
  }

  /// The elements of an expression that one run of the loop at `depth` reaches.
  double elementsOf(const Expr& expr, size_t depth) const {
    double elements = 1;
    for (const std::string& iterator : statement_.iterators)
      if (usesIndex(expr, iterator)) elements *= spanOf(iterator, depth);
    return elements;
  }

  bool isPacked(const Expr& access) const {
    return std::ranges::any_of(path_, [&](const Node* loop) {
      return std::ranges::any_of(loop->packs, [&](const Pack& pack) {
        return pack.statement == number_ && contains(pack.value, access);
      });
    });
  }

  bool isStrided(const Expr& access, const std::string& iterator) const {
    return usesIndex(access, iterator) && !isPacked(access) &&
           (affinePartOf(access.operands.back()).coefficient(iterator) != 1 ||
            jumpsAlong(access, iterator));
  }

  double computeCycles() const {
    const size_t tile = std::ranges::find_if(path_, &Node::isPoint) - path_.begin();
    const bool isVector = !path_.empty() && path_.back()->mapping == Mapping::Vector;
    const std::string along = isVector ? iteratorAt(path_.size() - 1) : "";
    const double lanes =
        isVector ? conditions_.target.vectorBytes / widestBytes(statement_.value) : 1;
    const auto movesOf = [&](const Expr& access) {
      const bool isWhole = usesIndex(access, along) && !isStrided(access, along);
      return elementsOf(access, tile) / (isWhole ? lanes : 1);
    };
    double copies = 1 / lanes, operations = 0, moves = 0;
    for (const std::string& iterator : statement_.iterators) copies *= spanOf(iterator, tile);
    forEach(statement_.value, [&](const Expr& e) {
      operations += e.op == Op::Call || e.op == Op::Divide ? 10 : e.op >= Op::Add ? 0.5 : 0;
    });
    const size_t held =
        std::ranges::find_if(path_,
                             [&](const Node* loop) {
                               return std::ranges::count(loop->accumulators,
                                                         statement_.target.name) > 0;
                             }) -
        path_.begin();
    for (const Expr& access : accessesOf(statement_))
      if (access != statement_.target) moves += movesOf(access);

    const double update = 3 * movesOf(statement_.target);
    const bool waits = tile > 0 && !usesIndex(statement_.target, iteratorAt(tile - 1));
    const double perTile = std::max({std::max(copies * operations, 1.0) / kArithmeticPerCycle,
                                     moves / kLoadsPerCycle, waits ? kLatency : 1});
    return runsOf(tile) * perTile + runsOf(std::min(held, tile)) * update / kLoadsPerCycle;
  }

  /// A cache is filled once for each run of the outermost loop whose footprint it holds.
  double bytesInto(double capacity, const std::set<std::string>& shared) const {
    for (size_t depth = 0;; ++depth) {
      double footprint = 0, fresh = 0;
      for (const Expr& access : accessesOf(statement_)) {
        const bool hasGaps = !access.operands.empty() && !isPacked(access) &&
                             elementsOf(access.operands.back(), depth) == 1;
        const double bytes =
            elementsOf(access, depth) * (hasGaps ? kCacheLine : bytesOf(access.type));
        footprint += bytes;
        // What the loop just outside does not move stays in the cache from run to run.
        const bool stays = depth > 0 && !usesIndex(access, iteratorAt(depth - 1));
        if (!shared.contains(access.name)) fresh += stays ? bytes / tripsOf(depth - 1) : bytes;
      }
      if (footprint <= capacity || depth == path_.size()) return fresh * runsOf(depth);
    }
  }

  double trafficCycles(const std::set<std::string>& shared) const {
    const Target& target = conditions_.target;
    return std::max({bytesInto(target.l1Bytes, {}) / kL2BytesPerCycle,
                     bytesInto(target.l2Bytes, shared) / kL3BytesPerCycle,
                     bytesInto(target.l3Bytes, shared) / kMemoryBytesPerCycle});
  }

  double packCycles() const {
    double elements = 0;
    for (size_t depth = 0; depth < path_.size(); ++depth)
      for (const Pack& pack : path_[depth]->packs)
        if (pack.statement == number_)
          elements += runsOf(depth + 1) * elementsOf(pack.value, depth + 1);
    return elements * kCyclesPerPackedElement;
  }

  const Statement& statement_;
  size_t number_;
  const Conditions& conditions_;
  Path path_;
  std::map<std::string, double> extents_;
};

double cyclesOf(const Node& root, const Schedule& schedule, const Conditions& conditions) {
  double cycles = 1;
  std::set<std::string> shared;
  for (const size_t s : statementsIn(root)) {
    cycles += StatementCost(schedule, s, conditions).cycles(shared);
    for (const Expr& access : accessesOf(schedule.model->statements[s])) shared.insert(access.name);
  }
  return cycles;
}

}  // namespace

double estimateSeconds(const Schedule& schedule, const Conditions& conditions) {
  double cycles = 1;
  for (const Node& root : schedule.roots) cycles += cyclesOf(root, schedule, conditions);
  return cycles / kCyclesPerSecond;
}

std::map<std::string, double> estimateShares(const Schedule& schedule,
                                             const Conditions& conditions) {
  const double all = estimateSeconds(schedule, conditions) * kCyclesPerSecond;
  std::map<std::string, double> shares;
  for (const Node& root : schedule.roots) {
    const double share = cyclesOf(root, schedule, conditions) / all;
    for (const size_t s : statementsIn(root)) shares[schedule.model->statements[s].name] = share;
  }
  return shares;
}

// The seeds come from the sketches' own reasoning, which a rough model overrules only by a wide
// margin, and only on the large yes-or-no questions.
Decisions modelChoice(const Space& space) {
  constexpr double kMargin = 0.6;
  constexpr size_t kMostQuestions = 4;
  Decisions decisions;
  if (space.conditions.sizes.empty()) return decisions;
  const Point seeded = space.resolve(decisions);
  double best = estimateSeconds(seeded.schedule, space.conditions);
  size_t asked = 0;
  for (const Knob& knob : seeded.knobs) {
    if (knob.options != std::vector<int64_t>{0, 1} || ++asked > kMostQuestions) continue;
    Decisions flipped = decisions;
    flipped[knob.name] = 1 - knob.chosen;
    const double seconds = estimateSeconds(space.resolve(flipped).schedule, space.conditions);
    if (seconds >= kMargin * best) continue;
    best = seconds;
    decisions = std::move(flipped);
  }
  return decisions;
}

}  // namespace lw
