#include "driver/verdict.h"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/dependences.h"
#include "analysis/subscripts.h"
#include "plan/band.h"
#include "schedule/crossing.h"
#include "schedule/cut.h"

namespace lw {
namespace {

using Words = std::vector<std::string>;
using Kind = Dependence::Kind;

template <class T>
void addOnce(std::vector<T>& list, T item) {
  if (std::ranges::count(list, item) == 0) list.push_back(std::move(item));
}

bool isVector(const Node* loop) { return loop->mapping == Mapping::Vector; }

/// Whether the accesses may never meet, for all that is known of them.
bool isDoubtful(const Dependence& dependence) {
  return isIndirect(dependence.sourceAccess) || isIndirect(dependence.sinkAccess) ||
         dependence.sourceAccess.name != dependence.sinkAccess.name;
}

/// Whether it is a single row or column that was peeled off a statement.
bool isSliver(const Model& model, size_t s) {
  const Statement& statement = model.statements[s];
  const auto isKin = [&](const Statement& other) {
    return uncutName(other.name) == uncutName(statement.name);
  };
  const auto isPinned = [&](const Affine& bound) {
    return std::ranges::count(statement.domain, -bound) > 0;
  };
  return std::ranges::count_if(model.statements, isKin) > 1 &&
         std::ranges::any_of(statement.domain, isPinned);
}

/// What the loops around one statement do to it.
class Achievements {
 public:
  Achievements(const Schedule& schedule, const Model& form, const Path& path,
               const UserTerms& terms)
      : schedule_(schedule),
        model_(*schedule.model),
        path_(path),
        terms_(terms),
        statements_(statementsIn(*path.back())),
        written_(form.statements[statementNamed(
            form, uncutName(model_.statements[statements_[0]].name))]) {}

  Words list(const Target& target) && {
    addThreads();
    addPoints(target);
    addTiles();
    addOrder();
    addFusion();
    addStorage();
    return std::move(done_);
  }

 private:
  /// The counter of the source's loop that this one is mostly along, or cuts into tiles.
  std::string counterOf(const Node* loop) const {
    const auto own = std::ranges::find(written_.loops, sourceLoop(*loop, statements_[0]));
    if (own != written_.loops.end())
      return terms_.name(written_.iterators[own - written_.loops.begin()]);
    const std::string stem = loop->name.substr(0, loop->name.find('/'));
    const auto tiled = std::ranges::find(path_, stem, &Node::name);
    return tiled != path_.end() && *tiled != loop ? counterOf(*tiled) : terms_.name(stem);
  }

  /// Whether its tiles were skewed or peeled.
  static bool countsShapedTiles(const Node* loop) { return countsTiles(*loop) && loop->tile == 1; }

  void add(std::string_view pattern, const Words& names) {
    if (!names.empty()) done_.push_back(fmt::format(fmt::runtime(pattern), listed(names)));
  }

  void addThreads() {
    Words counters;
    for (const Node* loop : path_)
      if (loop->isThreaded()) addOnce(counters, counterOf(loop));
    const bool inWaves = path_.size() > 1 && countsShapedTiles(path_[0]) &&
                         countsShapedTiles(path_[1]) && path_[1]->isThreaded();
    add(inWaves ? "threads over wavefronts of tiles along {}" : "threads over {}", counters);
  }

  void addPoints(const Target& target) {
    for (size_t depth = path_.size(); depth-- > 0;) {
      if (!path_[depth]->isPoint()) return;
      const int64_t length = tileLength(path_, depth).value_or(1);
      const int64_t lanes = std::min(lanesOf(bandAt(schedule_, path_), target), length & -length);
      done_.push_back(
          isVector(path_[depth])
              ? fmt::format("vectors of {} along {}", lanes, counterOf(path_[depth]))
              : fmt::format("{} values of {} at once", length, counterOf(path_[depth])));
    }
  }

  void addTiles() {
    std::set<const Node*> registerTiles;
    for (size_t depth = 0; depth < path_.size(); ++depth)
      if (path_[depth]->isPoint()) registerTiles.insert(tileAround(path_, depth));
    Words sizes;
    for (const Node* loop : path_)
      if (countsTiles(*loop) && !registerTiles.contains(loop))
        addOnce(sizes,
                fmt::format("{} along {}", std::stoll(loop->name.substr(loop->name.rfind('/') + 1)),
                            counterOf(loop)));
    add("tiles of {}", sizes);
  }

  void addOrder() {
    Words written, order;
    for (const std::string& iterator : written_.iterators) written.push_back(terms_.name(iterator));
    for (const Node* loop : path_) addOnce(order, counterOf(loop));
    std::erase_if(order, [&](auto& counter) { return std::ranges::count(written, counter) == 0; });
    if (order != written) done_.push_back(fmt::format("loop order {}", fmt::join(order, " ")));
  }

  /// The source's loop that `loop` stands for at that statement.
  int sourceLoop(const Node& loop, size_t s) const {
    const Statement& statement = model_.statements[s];
    const auto iterator = std::ranges::find(statement.iterators, loop.iteratorOf(s));
    return statement.loops.at(iterator - statement.iterators.begin());
  }

  void addFusion() {
    Words counters;
    for (const Node* loop : path_)
      for (const size_t s : statementsIn(*loop))
        if (sourceLoop(*loop, s) != sourceLoop(*loop, statements_[0]))
          addOnce(counters, counterOf(loop));
    add("loops over {} fused", counters);
  }

  void addStorage() {
    Words held, packed;
    for (const Node* loop : path_) {
      for (const std::string& buffer : loop->accumulators) addOnce(held, terms_.name(buffer));
      for (const Pack& pack : loop->packs)
        if (std::ranges::count(statements_, pack.statement) > 0)
          for (const Expr& load : loadsOf(pack.value)) addOnce(packed, terms_.name(load.name));
    }
    add("{} in registers", held);
    add("{} packed", packed);
  }

  const Schedule& schedule_;
  const Model& model_;
  const Path& path_;
  const UserTerms& terms_;
  std::vector<size_t> statements_;
  const Statement& written_;  ///< The first of them, before the script.
  Words done_;
};

/// Finds in the normal form what keeps a statement from threads and from vectors.
class Obstacles {
 public:
  Obstacles(const Schedule& form, const UserTerms& terms)
      : form_(form), model_(*form.model), terms_(terms), crossings_(crossingsOf(form)) {}

  /// `path` leads to an innermost loop of a schedule that a script has made of the form.
  std::vector<Obstacle> toWhatLacks(const Model& scheduled, const Path& path,
                                    bool mayThread) const {
    std::vector<size_t> statements;
    for (const size_t s : statementsIn(*path.back()))
      if (const size_t own = statementNamed(model_, uncutName(scheduled.statements[s].name));
          !model_.statements[own].iterators.empty())
        statements.push_back(own);
    std::vector<Obstacle> obstacles;
    if (statements.empty()) return obstacles;
    if (mayThread && std::ranges::none_of(path, &Node::isThreaded))
      obstacles.push_back(toThreads(statements[0]));
    if (isVector(path.back())) return obstacles;

    std::optional<Obstacle> found;
    for (auto s = statements.begin(); s != statements.end() && !found; ++s) found = toVectors(*s);
    if (found && !obstacles.empty() && obstacles[0].reason == found->reason)
      obstacles[0].lacking = "threads or vectors";
    else
      obstacles.push_back(
          found.value_or(Obstacle{"vectors", "the script leaves them to the compiler"}));
    return obstacles;
  }

 private:
  Obstacle toThreads(size_t statement) const {
    const Path loops = loopsAround(form_, statement);
    Path path;
    Words bound;
    for (const Node* loop : loops) {
      path.push_back(loop);
      bound.push_back(counterOf(loop, statement));
      if (!carriedBy(path, false))
        return {"threads",
                fmt::format("loop {} may allow them, but the script has none", bound.back()),
                "if the loop runs for long, let `loopwright tune` time it with threads"};
    }
    Obstacle obstacle = blame("threads", *carriedBy({loops[0]}, false), bound[0]);
    bound.erase(bound.begin());
    if (!bound.empty()) obstacle.reason += fmt::format("; {} must run in order too", listed(bound));
    return obstacle;
  }

  std::optional<Obstacle> toVectors(size_t statement) const {
    const Path loops = loopsAround(form_, statement);
    const std::string counter = counterOf(loops.back(), statement);
    if (const Dependence* dependence = carriedBy(loops, true))
      return blame("vectors", *dependence, counter);
    const Band band = bandAt(form_, loops);
    if (!hasVectorForm(band))
      return Obstacle{"vectors",
                      fmt::format("an operation in loop {} has no vector form", counter)};
    for (const Band::Use& use : band.accesses)
      if (!use.isLocal && !isIndirect(use.expr) && use.movesAlong(loops.back()->name) &&
          !use.isContiguous(loops.back()->name))
        return Obstacle{
            "vectors", fmt::format("{} is not contiguous along {}", terms_.text(use.expr), counter),
            fmt::format("lay out {} so that {} steps from one element to the next",
                        terms_.name(use.expr.name), counter)};
    return std::nullopt;
  }

  std::string counterOf(const Node* loop, size_t statement) const {
    return terms_.name(loop->iteratorOf(statement));
  }

  /// The most telling dependence that orders the iterations of the last loop of `path`, if any.
  const Dependence* carriedBy(const Path& path, bool amongLanes) const {
    for (const Kind kind : {Kind::Flow, Kind::Output, Kind::Anti})
      for (const Crossing& crossing : crossings_) {
        const Dependence& dependence = *crossing.dependence;
        if (dependence.kind == kind && !dependence.reorderable && crossing.isCarriedBy(path) &&
            !(amongLanes && holdsAcrossLanes(dependence)))
          return &dependence;
      }
    return nullptr;
  }

  Obstacle blame(const char* lacking, const Dependence& dependence,
                 const std::string& counter) const {
    const int sourceLine = model_.statements[dependence.source].line,
              sinkLine = model_.statements[dependence.sink].line;
    for (const Limit& limit : model_.statements[dependence.sink].limits)
      if (!limit.counts && limit.value.name == dependence.sinkAccess.name)
        return {
            lacking,
            fmt::format("data decide at which iteration loop {} ends", terms_.name(limit.iterator)),
            "find the number of iterations first, or run them all and put the test inside"};
    const std::string earlier = terms_.text(dependence.sourceAccess),
                      later = terms_.text(dependence.sinkAccess);
    const std::string verb = dependence.kind == Kind::Anti ? "read" : "write";
    return {lacking,
            fmt::format("line {} {} {}, which an earlier iteration of {} {}{}{}", sinkLine,
                        dependence.kind == Kind::Flow ? "reads" : "writes", later, counter,
                        isDoubtful(dependence) ? "may " + verb : verb + "s",
                        earlier != later                  ? " as " + earlier
                        : dependence.kind == Kind::Output ? " too"
                                                          : "",
                        sourceLine == sinkLine ? "" : fmt::format(" at line {}", sourceLine)),
            adviceOn(dependence, counter)};
  }

  std::string adviceOn(const Dependence& dependence, const std::string& counter) const {
    const Statement& sink = model_.statements[dependence.sink];
    const std::string name = terms_.name(dependence.sinkAccess.name);
    const bool isSum =
        sink.value.op == Op::Add || sink.value.op == Op::Subtract || sink.value.op == Op::Multiply;
    if (dependence.kind == Kind::Output && model_.fp == FpMode::Strict && isSum &&
        isFloat(sink.target.type) && std::ranges::count(sink.value.operands, sink.target) == 1)
      return "build with --fp=reorder, which lets the terms be regrouped";
    if (isDoubtful(dependence))
      return fmt::format(
          "if no two iterations meet at an element of {}, say so with `#pragma omp parallel for` "
          "on loop {}",
          name, counter);
    if (terms_.text(dependence.sinkAccess) == name)  // It is a scalar.
      return fmt::format(
          "compute {} from {} alone, or only accumulate into it and read it after the loop", name,
          counter);
    if (dependence.kind == Kind::Output)
      return fmt::format("give each iteration of {} its own part of {}, or declare {} in the loop",
                         counter, name, name);
    return fmt::format("if the old values of {} {}, write the new ones to a second array", name,
                       dependence.kind == Kind::Flow ? "would serve as well" : "are what is meant");
  }

  const Schedule& form_;
  const Model& model_;
  const UserTerms& terms_;
  std::vector<Crossing> crossings_;
};

}  // namespace

std::vector<NestVerdict> verdictsOn(const Schedule& schedule, const Schedule& normalForm,
                                    const Toolchain& toolchain, const UserTerms& terms) {
  const Obstacles obstacles(normalForm, terms);
  std::vector<NestVerdict> verdicts;
  forEachLoop(schedule, [&](const Path& path) {
    if (!isInnermost(*path.back())) return;
    const std::vector<size_t> statements = statementsIn(*path.back());
    if (statements.size() == 1 && isSliver(*schedule.model, statements[0])) return;
    NestVerdict verdict{
        .done = Achievements(schedule, *normalForm.model, path, terms).list(toolchain.target)};
    verdict.obstacles = obstacles.toWhatLacks(
        *schedule.model, path, toolchain.openmp && schedule.model->region.hints.maxThreads != 1);

    // Neighbours that fare alike are told of together.
    if (verdicts.empty() || verdicts.back().done != verdict.done ||
        verdicts.back().obstacles != verdict.obstacles)
      verdicts.push_back(std::move(verdict));
    for (const size_t s : statements)
      addOnce(verdicts.back().lines, schedule.model->statements[s].line);
  });
  return verdicts;
}

std::string linesText(const std::vector<int>& lines) {
  const auto [first, last] = std::ranges::minmax(lines);
  return first == last ? fmt::format("line {}", first) : fmt::format("lines {} to {}", first, last);
}

}  // namespace lw
