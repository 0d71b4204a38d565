#include "recover/tiles.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "schedule/quotients.h"

namespace lw {
namespace {

using Rows = std::vector<Affine>;
using TileSizes = std::vector<int64_t>;

std::set<std::string> quotientsAmong(const Rows& rows, const Quotients& quotients) {
  std::set<std::string> names;
  for (const Affine& row : rows)
    for (const auto& term : row.terms)
      if (quotients.contains(term.first)) names.insert(term.first);
  return names;
}

/// The dividend with its coefficients nearest to 0: floor((i - j) / 4) is kept as one of i + 3j.
Affine plainest(const Quotient& quotient) {
  Affine row = quotient.dividend;
  for (auto& term : row.terms)
    if (term.second > quotient.divisor / 2) term.second -= quotient.divisor;
  const auto isNegative = [](const auto& term) { return term.second < 0; };
  return std::ranges::all_of(row.terms, isNegative) ? quotient.divisor - 1 - row : row;
}

/// A tile loop that a statement needs.
struct WantedTile {
  Affine row;
  int64_t size = 1;
};

/// A statement's loops before tiling.
struct Untiled {
  Rows rows;
  std::vector<TileSizes> sizes;  ///< For each row, the largest first.
  std::vector<bool> stays;       ///< For each of the target's loops, whether it is among the rows.
};

class Untiler {
 public:
  Untiler(const AlphaBeta& source, const Schedule& target, Quotients& quotients)
      : source_(source), target_(target), quotients_(quotients) {}

  Untiled untiled(size_t s, TiledRows choice) {
    Untiled result;
    const std::vector<WantedTile> wanted = separate(s, result);
    if (choice == TiledRows::Source) result.rows = source_.rows[s];
    if (choice == TiledRows::Sorted) sortByIterator(s, result.rows);
    result.sizes.resize(result.rows.size());
    std::vector<WantedTile> homeless;
    for (const WantedTile& tile : wanted)
      if (!place(tile, result)) homeless.push_back(tile);
    if (choice == TiledRows::Source && !homeless.empty()) return untiled(s, TiledRows::Sorted);
    for (const WantedTile& tile : homeless)
      if (!place(tile, result)) makeRoomFor(tile, result);
    for (TileSizes& sizes : result.sizes) std::ranges::sort(sizes, std::greater());
    return result;
  }

 private:
  bool isNew(const Node& tiles) {
    return tiles.tile > 1 && std::ranges::any_of(tiles.rows, [&](const auto& entry) {
             return !std::ranges::includes(
                 quotientsAmong(source_.rows[entry.first], quotients_),
                 quotientsAmong({counterOf(tiles, entry.first, quotients_)}, quotients_));
           });
  }

  /// Each new quotient takes the place of one loop that counts it. The others lose it.
  std::vector<WantedTile> separate(size_t s, Untiled& result) {
    const Path loops = loopsAround(target_, s);
    std::set<std::string> met = quotientsAmong(source_.rows[s], quotients_);
    std::vector<WantedTile> wanted;
    Substitution removed;
    const auto want = [&](const WantedTile& tile) {
      wanted.push_back(tile);
      for (const std::string& name :
           quotientsAmong({floorOf(tile.row, tile.size, quotients_)}, quotients_))
        if (met.insert(name).second) removed[name] = 0;
    };
    for (const Node* loop : loops) {
      const auto [entry, isUnseen] = newLoops_.try_emplace(loop);
      if (isUnseen) entry->second = isNew(*loop);
      result.stays.push_back(!entry->second);
      if (entry->second) want({loop->rows.at(s), loop->tile});
    }
    size_t surplus = 0;
    for (size_t d = 0; d < loops.size(); ++d) {
      if (!result.stays[d]) continue;
      const Affine row = counterOf(*loops[d], s, quotients_);
      for (const std::string& name : quotientsAmong({row}, quotients_)) {
        const Quotient quotient = quotients_.at(name);
        if (met.contains(name) || !quotientsIn(quotient.dividend, quotients_).empty()) continue;
        want({plainest(quotient), quotient.divisor});
        ++surplus;
      }
      const Affine rest = row.substitute(removed);
      result.stays[d] = surplus == 0 || rest == row;
      if (result.stays[d])
        result.rows.push_back(rest);
      else
        --surplus;
    }
    return wanted;
  }

  void sortByIterator(size_t s, Rows& rows) const {
    const std::vector<std::string>& iterators = target_.model->statements[s].iterators;
    std::ranges::stable_sort(rows, {}, [&](const Affine& row) {
      for (size_t d = iterators.size(); d-- > 0;)
        if (row.uses(iterators[d])) return d;
      return iterators.size();
    });
  }

  /// On a row whose tiles it counts: best its very own, and one that has few tile loops yet.
  bool place(const WantedTile& tile, Untiled& result) {
    const Affine counter = floorOf(tile.row, tile.size, quotients_);
    std::optional<std::tuple<bool, size_t, size_t, int64_t>> best;
    for (size_t d = 0; d < result.rows.size(); ++d) {
      const Affine& row = result.rows[d];
      const auto size = row == tile.row ? tile.size : tileBehind(counter, row, quotients_);
      if (!size) continue;
      const std::tuple own(row != tile.row, result.sizes[d].size(), d, *size);
      best = std::min(best.value_or(own), own);
    }
    if (best) result.sizes[std::get<2>(*best)].push_back(std::get<3>(*best));
    return best.has_value();
  }

  /// In the place of the untiled row that is most like it, or else in a new loop.
  static void makeRoomFor(const WantedTile& tile, Untiled& result) {
    size_t chosen = result.rows.size();
    ptrdiff_t most = 0;
    for (size_t d = 0; d < result.rows.size(); ++d) {
      const ptrdiff_t common = std::ranges::count_if(
          tile.row.terms, [&](const auto& term) { return result.rows[d].uses(term.first); });
      if (result.sizes[d].empty() && common > most) std::tie(chosen, most) = std::pair(d, common);
    }
    result.rows.resize(std::max(result.rows.size(), chosen + 1));
    result.sizes.resize(result.rows.size());
    result.rows[chosen] = tile.row;
    result.sizes[chosen] = {tile.size};
  }

  const AlphaBeta& source_;
  const Schedule& target_;
  Quotients& quotients_;
  std::map<const Node*, bool> newLoops_;
};

size_t tileLoopsAbove(const Untiled& statement, size_t depth) {
  size_t loops = 0;
  for (size_t d = 0; d < depth; ++d) loops += statement.sizes[d].size();
  return loops;
}

/// `tile` wants each size to divide the one around it; `stripmine` takes any.
Script tileSteps(const std::string& list, size_t depth, const TileSizes& sizes, bool isInsideTile) {
  const auto clashes = [](int64_t outer, int64_t inner) {
    return outer == inner || outer % inner != 0;
  };
  Script steps;
  if ((isInsideTile && sizes.size() > 1) ||
      std::ranges::adjacent_find(sizes, clashes) != sizes.end()) {
    for (const int64_t size : sizes)
      steps.push_back({"stripmine", {list, depthWord(depth++), std::to_string(size)}});
    return steps;
  }
  steps.push_back({"tile", {list, depthWord(depth)}});
  for (const int64_t size : sizes) steps[0].arguments.push_back(std::to_string(size));
  return steps;
}

Script tileAll(const Model& model, const std::vector<Untiled>& statements,
               const Quotients& quotients, bool outerFirst) {
  size_t deepest = 0;
  for (const Untiled& statement : statements) deepest = std::max(deepest, statement.rows.size());
  Script script;
  for (size_t i = 0; i < deepest; ++i) {
    const size_t d = outerFirst ? i : deepest - 1 - i;
    std::map<std::pair<size_t, TileSizes>, std::vector<size_t>> groups;
    for (size_t s = 0; s < statements.size(); ++s)
      if (const Untiled& own = statements[s]; d < own.rows.size() && !own.sizes[d].empty())
        groups[{d + (outerFirst ? tileLoopsAbove(own, d) : 0), own.sizes[d]}].push_back(s);
    for (const auto& [key, members] : groups) {
      const bool mayBeInsideTile = std::ranges::any_of(members, [&](size_t s) {
        const Rows& rows = statements[s].rows;
        return std::ranges::count(rows, rows[d]) > 1 || !quotientsAmong(rows, quotients).empty();
      });
      append(script, tileSteps(listOf(model, members), key.first, key.second, mayBeInsideTile));
    }
  }
  return script;
}

}  // namespace

TilingStage planTiling(const AlphaBeta& source, const Schedule& target, Quotients& quotients,
                       TiledRows rows, bool inTargetTree) {
  Untiler untiler(source, target, quotients);
  TilingStage stage;
  std::vector<Untiled> statements;
  for (size_t s = 0; s < source.rows.size(); ++s) {
    const Untiled& own = statements.emplace_back(untiler.untiled(s, rows));
    stage.before.rows.push_back(own.rows);
    Rows& tiled = stage.after.rows.emplace_back();
    for (size_t d = 0; d < own.rows.size(); ++d) {
      for (const int64_t size : own.sizes[d])
        tiled.push_back(floorOf(own.rows[d], size, quotients));
      tiled.push_back(own.rows[d]);
    }
  }
  stage.before.outline = inTargetTree ? alphaBetaOf(target, quotients).outline : source.outline;
  stage.after.outline = stage.before.outline;
  auto& [order, shared] = stage.before.outline;
  for (size_t p = 1; p < order.size(); ++p) {
    const Untiled &a = statements[order[p - 1]], &b = statements[order[p]];
    size_t loops = std::ranges::mismatch(a.sizes, b.sizes).in1 - a.sizes.begin();
    loops = std::min<size_t>(
        loops,
        inTargetTree ? std::count(a.stays.begin(), a.stays.begin() + shared[p], true) : shared[p]);
    shared[p] = loops;
    stage.after.outline.shared[p] = loops + tileLoopsAbove(a, loops);
  }
  stage.steps = std::ranges::min({tileAll(*target.model, statements, quotients, true),
                                  tileAll(*target.model, statements, quotients, false)},
                                 {}, &Script::size);
  return stage;
}

Script linearizations(const Schedule& source, const AlphaBeta& target, Quotients& quotients,
                      bool all) {
  std::map<size_t, std::vector<size_t>, std::greater<>> byDepth;
  forEachLoop(source, [&](const Path& path) {
    const Node& loop = *path.back();
    const bool goes = std::ranges::any_of(loop.rows, [&](const auto& entry) {
      const auto own = quotientsAmong({counterOf(loop, entry.first, quotients)}, quotients);
      return all ? !own.empty()
                 : !std::ranges::includes(quotientsAmong(target.rows[entry.first], quotients), own);
    });
    if (goes) std::ranges::copy(statementsIn(loop), std::back_inserter(byDepth[path.size() - 1]));
  });
  Script script;
  for (const auto& [depth, statements] : byDepth)
    script.push_back({"linearize", {listOf(*source.model, statements), depthWord(depth)}});
  return script;
}

}  // namespace lw
