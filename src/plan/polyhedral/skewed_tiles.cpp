#include <fmt/format.h>

#include <algorithm>

#include "plan/polyhedral/nest.h"
#include "plan/polyhedral/row_problem.h"
#include "schedule/step_site.h"

namespace lw {
namespace {

constexpr int kThreadsOfOneSide = 4;
/// As the size of a tile, kWhole leaves the loop uncut.
constexpr int64_t kWhole = 1 << 20, kLongRow = 4096;

/// The other side of a diamond, in the counters of a band's first two loops:
/// `rate * first - second + shift`.
struct Mirror {
  int64_t rate = 0;
  std::map<int64_t, Names> byShift;  ///< Statements.
};

const Affine& rowAt(const Time& time, size_t depth) {
  return time.rows[*std::next(time.loops.begin(), depth)];
}

/// Tiles between a row and its mirror image can start together, all along the second loop.
std::optional<Mirror> mirrorOf(const Schedule& start, const AffineSchedule& skewed,
                               const PermutableBand& band) {
  const Model& model = *start.model;
  std::map<size_t, RowDemand> demands;
  for (const size_t s : band.statements) {
    const Affine &first = rowAt(skewed.times[s], 0), &second = rowAt(skewed.times[s], 1);
    if (first.terms.size() != 1 || first.terms.begin()->second != 1) return std::nullopt;
    demands[s] = {.offset = second.constant - second, .zero = model.statements[s].iterators};
    std::erase(demands[s].zero, first.terms.begin()->first);
  }
  const auto rows = RowProblem(model, graphOf(start).among(band.statements)).solve(demands);
  if (!rows) return std::nullopt;
  Mirror mirror;
  for (const auto& [s, row] : *rows) {
    const Affine sum = row + rowAt(skewed.times[s], 1), &first = rowAt(skewed.times[s], 0);
    const int64_t rate = sum.coefficient(first.terms.begin()->first);
    if (rate == 0 || (mirror.rate != 0 && rate != mirror.rate)) return std::nullopt;
    mirror.rate = rate;
    mirror.byShift[(sum - first * rate).constant].push_back(model.statements[s].name);
  }
  return mirror;
}

class SkewedTiles {
 public:
  /// The nest is in the scheduler's loops, and `statement` is in the band.
  SkewedTiles(const Nest& nest, const std::string& statement, size_t count)
      : nest_(nest),
        draft_(nest.draft()),
        all_(bandOfStatement(draft_.schedule(), statementNamed(draft_.model(), statement))),
        loops_(all_.loops.begin(), all_.loops.begin() + count) {}

  /// `inside` is another schedule of the nest, for the points of each tile to follow.
  bool write(const std::optional<Mirror>& mirror, const std::optional<AffineSchedule>& inside) {
    const bool inDiamonds = mirror && draft_.chooseWhether(nest_.band(), "diamonds", true);
    std::vector<int64_t> sizes(loops_.size());
    for (size_t d = loops_.size(); d-- > 0;)
      sizes[d] = d == 0 && inDiamonds ? sizes[1] : chooseSize(d, inDiamonds);

    Script steps = inDiamonds ? reflect(*mirror, 1) : Script();
    for (size_t d = 0; d < loops_.size() && sizes[d] != kWhole; ++d) {
      steps.push_back(all_.step("tile", {loops_[d], std::to_string(sizes[d])}));
      tileLoops_.push_back(tiles(loops_[d], sizes[d]));
    }
    Names order = tileLoops_;
    std::ranges::copy(loops_, std::back_inserter(order));
    steps.push_back(all_.step("interchange", order));
    if (inDiamonds) std::ranges::copy(reflect(*mirror, -1), std::back_inserter(steps));
    if (!nest_.attempt(steps)) return false;

    const bool isReordered =
        inside && draft_.chooseWhether(nest_.band(), "by_stride", true) && follow(*inside);
    if (isReordered || !runAntidiagonals())
      nest_.separate(draft_.choose(nest_.band(), "together", {0, 1}, loops_.size() > 2 ? 1 : 0));
    if (loops_ == all_.loops && draft_.chooseWhether(nest_.band(), "aligned", true)) alignRows();
    fork();
    return true;
  }

 private:
  /// A tile's rows are long, for the vectors, and it fits the second-level cache.
  int64_t chooseSize(size_t depth, bool inDiamonds) {
    const std::string knob = "tile_" + loops_[depth];
    if (draft_.isRandom()) return draft_.choose(nest_.band(), knob, {2, 3, 4, 7, 32}, 0);
    const size_t count = loops_.size();
    if (depth + 1 == all_.loops.size() && count == 2)
      return draft_.choose(nest_.band(), knob, {256, 512, 1024, 2048, 4096, 8192}, 4096);
    // A volume's rows are short, so that to cut them would only add to the work of starting each.
    if (depth + 1 == all_.loops.size() && count > 3) {
      const bool isLong = draft_.knowsExtent(all_, loops_[depth]) &&
                          draft_.extentOf(all_, loops_[depth]) > kLongRow;
      return draft_.choose(nest_.band(), knob, {64, 128, 256, 512, kWhole}, isLong ? 512 : kWhole);
    }
    if (depth + 1 == all_.loops.size())
      return draft_.choose(nest_.band(), knob, {64, 128, 256, 512, 1024, 2048}, 512);
    int64_t seed = count == 2 ? 64 : count == 3 && inDiamonds ? 32 : 16;
    // The threads need tiles to share, and a wavefront has on average half of those in a row.
    const int wanted = draft_.threads() * (inDiamonds ? 1 : 2);
    while (depth < 2 && seed > 16 && draft_.extentOf(all_, loops_[1]) / seed < wanted) seed /= 2;
    return draft_.choose(nest_.band(), knob, {4, 8, 16, 32, 64, 128, 256}, seed);
  }

  /// Turns the first loop into the mirror row, or with a sign of -1 back again.
  Script reflect(const Mirror& mirror, int64_t sign) const {
    Script steps;
    if (mirror.rate > 1)
      steps.push_back(
          all_.step(sign > 0 ? "grain" : "densify", {loops_[0], std::to_string(mirror.rate)}));
    steps.push_back(all_.step("skew", {loops_[0], loops_[1], std::to_string(-sign)}));
    for (const auto& [shift, names] : mirror.byShift)
      if (shift != 0)
        steps.push_back({"shift",
                         {fmt::format("{{{}}}", fmt::join(names, ",")), loops_[0],
                          std::to_string(sign * shift)}});
    if (sign < 0) std::ranges::reverse(steps);
    return steps;
  }

  /// Where every loop of a tile carries a dependence, as in a Gauss-Seidel sweep, the points of an
  /// antidiagonal can still overlap.
  bool runAntidiagonals() {
    const std::string &inner = loops_.back(), &outer = loops_[loops_.size() - 2];
    const bool isFree = draft_.allows({all_.step("parallel", {inner})});
    return loops_ == all_.loops && nest_.statements().size() == 1 && !isFree &&
           draft_.chooseWhether(nest_.band(), "antidiagonal", true) &&
           draft_.attempt(
               {all_.step("skew", {inner, outer}), all_.step("interchange", {inner, outer})});
  }

  /// Any legal order is still legal within a tile.
  bool follow(const AffineSchedule& inside) {
    const Schedule& tiled = draft_.unsettled();
    AffineSchedule target;
    target.times = timesOf(tiled, target.quotients);
    for (const size_t s : tiledStatements()) {
      Time& time = target.times[s];
      const size_t kept = 2 * tileLoops_.size();
      time.rows.resize(kept);
      std::erase_if(time.loops, [&](size_t row) { return row >= kept; });
      std::ranges::copy(inside.times[s].rows, std::back_inserter(time.rows));
      for (const size_t row : inside.times[s].loops) time.loops.insert(kept + row);
    }
    return nest_.moveTo(target);
  }

  /// Takes the skew out of the innermost loops again, so that vectors start where they would in the
  /// source's rows. One that straddles two cache lines costs twice as much.
  void alignRows() {
    const Schedule& tiled = draft_.unsettled();
    AffineSchedule target;
    target.times = timesOf(tiled, target.quotients);
    for (const size_t s : tiledStatements()) {
      const Node& inner = *loopsAround(tiled, s).back();
      const Names& iterators = tiled.model->statements[s].iterators;
      if (inner.name == loops_.back() && !iterators.empty() &&
          inner.rows.at(s).coefficient(iterators.back()) == 1)
        target.times[s].rows[*target.times[s].loops.rbegin()] = Affine::of(iterators.back());
    }
    nest_.moveTo(target);
  }

  /// By their numbers in the unsettled schedule.
  StatementList tiledStatements() const {
    const Schedule& tiled = draft_.unsettled();
    const size_t own =
        statementNamed(*tiled.model, all_.model->statements[all_.statements[0]].name);
    return statementsIn(*loopsAround(tiled, own)[0]);
  }

  void fork() {
    if (draft_.threads() == 1) return;
    const auto inParallel = [&](size_t d) {
      return all_.step("parallel", {tileLoops_[d], "dynamic"});
    };
    const auto inFronts = [&](size_t d) {
      return all_.step("skew", {tileLoops_[0], tileLoops_[d]});
    };
    if (draft_.attempt({inParallel(0)})) return;
    // A volume has few tiles along each side, so many threads need a front of two dimensions.
    if (loops_.size() > 3 && draft_.threads() > kThreadsOfOneSide &&
        draft_.chooseWhether(nest_.band(), "wide_front", true) &&
        nest_.attempt({inFronts(1), inFronts(2), inParallel(1),
                       all_.step("collapse", {tileLoops_[1], tileLoops_[2]})}))
      return;
    if (!draft_.attempt({inParallel(1)})) nest_.attempt({inFronts(1), inParallel(1)});
  }

  const Nest& nest_;
  Draft& draft_;
  Band all_;
  Names loops_, tileLoops_;
};

}  // namespace

bool sketchSkewedTiles(const Nest& nest, FusionPolicy fusion) {
  const std::optional<AffineSchedule> skewed = nest.schedule({.fusion = fusion});
  if (!skewed) return false;
  const Schedule start = nest.draft().unsettled();
  const size_t deepest = nest.deepest();
  const auto band = std::ranges::find_if(skewed->bands, [&](const PermutableBand& b) {
    return b.depth == 0 && b.loops > 1 && std::ranges::count(b.statements, deepest) > 0;
  });
  const std::optional<AffineSchedule> inside = nest.scheduleByStride();
  if (band == skewed->bands.end() || !nest.moveTo(*skewed)) return false;
  return SkewedTiles(nest, start.model->statements[deepest].name, band->loops)
      .write(mirrorOf(start, *skewed, *band), inside);
}

}  // namespace lw
