#include "driver/verdict.h"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/subscripts.h"
#include "plan/band.h"
#include "schedule/crossing.h"
#include "schedule/cut.h"

namespace lw {
namespace {

using Words = std::vector<std::string>;

template <class T>
void addOnce(std::vector<T>& list, T item) {
  if (std::ranges::count(list, item) == 0) list.push_back(std::move(item));
}

bool isVector(const Node* loop) { return loop->mapping == Mapping::Vector; }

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

}  // namespace

std::vector<NestVerdict> verdictsOn(const Schedule& schedule, const Schedule& normalForm,
                                    const Toolchain& toolchain, const UserTerms& terms) {
  const std::vector<Crossing> crossings = crossingsOf(normalForm);
  std::vector<NestVerdict> verdicts;
  forEachLoop(schedule, [&](const Path& path) {
    if (!isInnermost(*path.back())) return;
    const std::vector<size_t> statements = statementsIn(*path.back());
    if (statements.size() == 1 && isSliver(*schedule.model, statements[0])) return;
    NestVerdict verdict{
        .done = Achievements(schedule, *normalForm.model, path, terms).list(toolchain.target)};
    verdict.obstacles = obstaclesTo(
        *schedule.model, path, toolchain.openmp && schedule.model->region.hints.maxThreads != 1,
        normalForm, crossings, terms);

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
