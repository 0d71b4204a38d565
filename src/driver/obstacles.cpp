#include "driver/obstacles.h"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/dependences.h"
#include "analysis/subscripts.h"
#include "plan/band.h"
#include "schedule/cut.h"

namespace lw {
namespace {

using Words = std::vector<std::string>;
using Kind = Dependence::Kind;

/// Whether the accesses may never meet, for all that is known of them.
bool isDoubtful(const Dependence& dependence) {
  return isIndirect(dependence.sourceAccess) || isIndirect(dependence.sinkAccess) ||
         dependence.sourceAccess.name != dependence.sinkAccess.name;
}

class Obstacles {
 public:
  Obstacles(const Schedule& form, const std::vector<Crossing>& crossings, const UserTerms& terms)
      : form_(form), model_(*form.model), terms_(terms), crossings_(crossings) {}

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
    if (path.back()->mapping == Mapping::Vector) return obstacles;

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
  const std::vector<Crossing>& crossings_;
};

}  // namespace

std::vector<Obstacle> obstaclesTo(const Model& scheduled, const Path& path, bool mayThread,
                                  const Schedule& form, const std::vector<Crossing>& crossings,
                                  const UserTerms& terms) {
  return Obstacles(form, crossings, terms).toWhatLacks(scheduled, path, mayThread);
}

}  // namespace lw
