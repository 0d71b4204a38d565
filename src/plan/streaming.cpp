#include <algorithm>
#include <functional>
#include <numeric>

#include "analysis/subscripts.h"
#include "plan/lane_cost.h"
#include "plan/sketches.h"

namespace lw {
namespace {

using Loops = std::vector<std::string>;

/// A lone loop is cut into chunks of this many iterations for the threads. Short ones leave each
/// thread the data that it has in the program's own OpenMP loops.
constexpr int64_t kChunk = 1024, kShortChunk = 128;
constexpr int64_t kMostJammed = 8, kSharingRows = 4, kStencilRows = 2, kColumnBytes = 2048;
constexpr double kLightBody = 8, kLongBody = 20, kLongestRandomTile = 160;  ///< In scalar cycles.

class StreamingSketch {
 public:
  StreamingSketch(Draft& draft, const Band& band) : draft_(draft), band_(band) {
    std::ranges::copy_if(band.accesses, std::back_inserter(accesses_),
                         [&](const Band::Use& access) { return !access.isLocal; });
  }

  void write() {
    Loops candidates = vectorCandidates();
    const auto rest =
        std::ranges::stable_partition(candidates, [&](auto& loop) { return pays(loop); });
    const int64_t paying = rest.begin() - candidates.begin(), count = std::ssize(candidates);
    std::vector<int64_t> ranks(count + 1);
    std::iota(ranks.begin(), ranks.end(), 0);
    const int64_t first = draft_.choose(band_, "vector", ranks, paying > 0 ? 0 : count);
    for (int64_t rank = first; rank < std::min(count, std::max(paying, first + 1)); ++rank)
      if (tryTile(candidates[rank], true, true) || tryTile(candidates[rank], true, false)) return;
    // Where the terms must stay in order, several sums side by side still hide the latency.
    const std::string& inner = band_.loops.back();
    const bool sums = hasVectorForm(band_) && !targetsStillAlong(inner).empty();
    if (!sums || !tryTile(inner, false, true)) forkLoops(draft_, band_, band_.loops);
  }

 private:
  int countOf(const std::function<bool(const Band::Use&)>& test) const {
    return std::ranges::count_if(accesses_, test);
  }

  /// Whether the loop lies in a tile that is short enough to be written out.
  bool isJammed(const std::string& loop) const {
    return draft_.tileOf(band_, loop).value_or(kMostJammed + 1) <= kMostJammed;
  }

  int contiguousAlong(const std::string& loop, bool onlyTargets = false) const {
    return countOf([&](auto& a) { return a.isContiguous(loop) && (a.isTarget || !onlyTargets); });
  }

  int stridedAlong(const std::string& loop) const {
    return countOf([&](auto& a) { return a.movesAlong(loop); }) - contiguousAlong(loop);
  }

  /// Only a short body is copied as often as a square of transposed accesses needs.
  bool mayMakeSquares() const { return scalarCycles(band_) <= kLongBody; }

  double cyclesAlong(const std::string& loop) const {
    return vectorCycles(band_, loop, draft_.target(), mayMakeSquares());
  }

  /// Whether each iteration of the innermost loop waits for what the one before has stored.
  bool isRecurrence() const {
    const std::string& loop = band_.loops.back();
    return countOf([&](const Band::Use& a) {
             const Expr previous = substitute(a.expr, {{loop, Affine::of(loop) - 1}});
             return a.isTarget && previous != a.expr &&
                    countOf([&](auto& b) { return b.expr == previous; }) > 0;
           }) > 0;
  }

  /// Mostly contiguous accesses are worth vectors even where memory sets the pace.
  bool pays(const std::string& loop) const {
    const auto goesLaneByLane = [&](const Band::Use& a) {
      return jumpsAlong(a.expr, loop) ||
             (a.isTarget && !a.isTemporary && a.movesAlong(loop) && !a.isContiguous(loop));
    };
    const bool isRegular = countOf(goesLaneByLane) == 0 &&
                           contiguousAlong(loop) >= std::max(stridedAlong(loop), 1) &&
                           !emulatesMasks(band_, loop, draft_.target());
    // A sparse row is often shorter than what it takes to start and finish a vector loop.
    const bool mayBeShort = loop == band_.loops.back() &&
                            !draft_.model().statements[band_.statements[0]].limits.empty() &&
                            scalarCycles(band_) < kLongBody;
    return draft_.isRandom() || isRegular ||
           (!mayBeShort &&
            cyclesAlong(loop) < kWorthwhile * scalarCycles(band_) * (isRecurrence() ? 2 : 1));
  }

  /// Best first: no strided access, or else the fewest cycles; then contiguous stores; then the
  /// innermost.
  Loops vectorCandidates() const {
    Loops loops(band_.loops.rbegin(), band_.loops.rend());
    std::erase_if(loops, [&](const std::string& loop) {
      if (isJammed(loop)) return true;
      return !draft_.isRandom() && (!hasVectorForm(band_) ||
                                    draft_.extentOf(band_, loop) < lanesOf(band_, draft_.target()));
    });
    std::ranges::stable_sort(loops, {}, [&](const std::string& loop) {
      const bool isPlain = stridedAlong(loop) == 0 && contiguousAlong(loop) > 0;
      return std::pair(isPlain ? 0 : cyclesAlong(loop), contiguousAlong(loop, true) == 0);
    });
    return loops;
  }

  std::vector<const Band::Use*> targetsStillAlong(const std::string& loop) const {
    std::vector<const Band::Use*> targets;
    for (const Band::Use& access : accesses_)
      if (access.isTarget && !access.movesAlong(loop)) targets.push_back(&access);
    return targets;
  }

  /// The loops across which the targets stay in registers while `inner` gives the lanes. That pays
  /// unless it makes a stream jump from row to row.
  Loops heldLoops(const std::string& inner) {
    Loops held;
    if (!targetsStillAlong(inner).empty()) return held;
    const int targets = countOf([](auto& a) { return a.isTarget; });
    for (const std::string& loop : band_.loops)
      if (std::ssize(targetsStillAlong(loop)) == targets && targets > 0 &&
          !draft_.tileOf(band_, loop) && draft_.spanOf(band_, loop) != 1)
        held.push_back(loop);
    const bool streams =
        countOf([&](auto& a) { return band_.isStreamed(a) && !isIndirect(a.expr); }) > 0;
    if (!held.empty() && !draft_.chooseWhether(band_, "hold", !streams)) held.clear();
    return held;
  }

  /// Whether an iteration of `loop` reads what the next one does.
  bool hasNeighbours(const std::string& loop) const {
    return countOf([&](const Band::Use& a) {
             const Expr next = substitute(a.expr, {{loop, Affine::of(loop) + 1}});
             return next != a.expr && countOf([&](auto& b) { return b.expr == next; }) > 0;
           }) > 0;
  }

  /// How many iterations of `outer` are worth running side by side along `inner`.
  int64_t rowsWorthJamming(const std::string& outer, const std::string& inner) const {
    const auto isShared = [&](auto& a) { return a.movesAlong(inner) && !a.movesAlong(outer); };
    // A long body has work enough to overlap, and copies of it would only spill.
    if (scalarCycles(band_) > kLongBody) return 1;
    const auto sumsRows = [&](size_t s) { return sumsRowsOfUnknownLength(draft_, s); };
    if (inner == band_.loops.back() && std::ranges::all_of(band_.statements, sumsRows)) return 1;
    if (countOf([&](auto& a) { return a.isTransposed(outer, inner); }) > 0)
      return std::clamp(lanesOf(band_, draft_.target()), kMostJammed, 2 * kMostJammed);
    if (countOf([&](auto& a) { return isShared(a) && !a.isContiguous(inner); }) > 0) return 8;
    if (countOf(isShared) > 0) return kSharingRows;
    // The rows of a skewed tile start and end anywhere, and its neighbours are in the cache.
    return hasNeighbours(outer) && !draft_.spanOf(band_, outer) ? kStencilRows : 1;
  }

  /// Whether the sums of eight rows, two vectors wide, fit the registers. Each vector that is
  /// loaded, and may straddle two cache lines, then feeds enough arithmetic.
  bool hasRoomForTallTile(const Loops& held) const {
    return !held.empty() && band_.statements.size() == 1 &&
           draft_.target().vectorRegisters >= 4 * kMostJammed;
  }

  /// Whether the rows of a matrix are added to one vector, which a tile loads and stores once.
  bool sumsColumns(const std::string& rows, const std::string& inner) const {
    return draft_.target().vectorRegisters >= 4 * kMostJammed &&
           scalarCycles(band_) <= kLightBody &&
           countOf([&](auto& a) {
             return a.isTarget && a.movesAlong(inner) && !a.movesAlong(rows);
           }) > 0;
  }

  struct Jam {
    std::string loop;
    int64_t rows = 1;
    bool isTiled = false;
  };

  /// The loop that gains most, and of equals the innermost. But the rows of a stencil in three
  /// dimensions share what the first cache holds anyway, and its planes share what it does not.
  Jam chooseJam(const std::string& inner, const Loops& held) {
    std::vector<Jam> jams;
    for (const std::string& loop : band_.loops) {
      if (isJammed(loop)) return {loop, *draft_.tileOf(band_, loop), true};
      if (loop == inner || std::ranges::count(held, loop) > 0) continue;
      jams.insert(jams.begin(),
                  {loop, std::min(rowsWorthJamming(loop, inner), draft_.extentOf(band_, loop))});
    }
    if (jams.empty()) return {};
    std::ranges::stable_sort(jams, std::greater(), &Jam::rows);
    const bool hasRival = jams.size() > 1 && jams[1].rows > 1;
    const auto sharesPlanes = [&] {
      return jams[0].rows == kStencilRows && hasNeighbours(jams[0].loop) &&
             hasNeighbours(jams[1].loop) &&
             draft_.allows({band_.step("interchange", {jams[0].loop, jams[1].loop})});
    };
    const bool takesRival = hasRival && draft_.chooseWhether(band_, "jam_other", sharesPlanes());
    Jam best = jams[takesRival ? 1 : 0];
    if (best.rows == kSharingRows && (hasRoomForTallTile(held) || sumsColumns(best.loop, inner)))
      best.rows = std::min(kMostJammed, draft_.extentOf(band_, best.loop));
    best.rows =
        chooseCopies("jam", {1, 2, 3, 4, 6, 8, 16}, lanesOf(band_, draft_.target()), best.rows);
    return best;
  }

  /// Whether a light body loads each lane from a row of its own.
  bool walksDownColumn(const std::string& inner) const {
    const auto changesRows = [&](auto& a) {
      return a.movesAlong(inner) && a.stepAlong(inner) == 0 && a.isUnitStride &&
             !isIndirect(a.expr);
    };
    return lanesOf(band_, draft_.target()) > 2 && scalarCycles(band_) <= kLightBody &&
           countOf(changesRows) > 0;
  }

  /// Sums need about eight chains of additions to keep two FMA units busy.
  int64_t chooseWidth(const std::string& inner, bool sums, int64_t rows, const Loops& held,
                      bool streams) {
    const int64_t lanes = draft_.isRandom() ? chooseCopies("lanes", {2, 4, 8, 16}, rows, 0)
                                            : lanesOf(band_, draft_.target());
    const bool isTall = rows == kMostJammed && hasRoomForTallTile(held);
    // Such loads take longer than an addition does, and more lanes only lengthen the remainder.
    if (sums && rows == 1 && walksDownColumn(inner) && !draft_.isRandom())
      return draft_.choose(band_, "width", {lanes / 2, lanes, 2 * lanes, 4 * lanes}, kMostJammed);
    const bool streamsPartsOfLines = streams && !draft_.target().vectorFillsLine();
    const int64_t wanted =
        sums ? std::max<int64_t>(8 / rows / std::ssize(band_.statements), isTall ? 2 : 1)
             : (streamsPartsOfLines ? 2 : 1);
    const bool isWhole = isTall && draft_.extentOf(band_, inner) % (wanted * lanes) == 0;
    const int64_t leastTiles = draft_.spanOf(band_, inner) || isWhole ? 1 : 4;
    const int64_t fitting =
        std::max<int64_t>(draft_.extentOf(band_, inner) / lanes / leastTiles, 1);
    // A row of a few whole vectors needs no loop.
    const int64_t extent = draft_.extentOf(band_, inner);
    const bool isShort = draft_.knowsExtent(band_, inner) && rows == 1 &&
                         (extent == 2 * lanes || extent == 4 * lanes);
    return lanes * chooseCopies("vectors", {1, 2, 4}, rows * lanes,
                                isShort ? extent / lanes : std::min(wanted, fitting));
  }

  /// Stores gain from bypassing the caches only if they fill more than those hold, and are not
  /// read. With vectors of less than a line they can take three times as long, so only tuning
  /// tries them there.
  bool chooseStreaming(const std::string& inner) {
    if (draft_.isRandom()) return draft_.choose(band_, "streaming", {0, 1}, 0) != 0;
    int64_t written = 0;
    for (const Band::Use& a : accesses_) {
      const auto reads = [&](auto& b) { return !b.isTarget && b.expr.name == a.expr.name; };
      if (a.isTarget && !a.isTemporary && a.isContiguous(inner) && countOf(reads) == 0 &&
          std::ranges::all_of(band_.loops, [&](auto& loop) { return a.movesAlong(loop); }))
        written += bytesOf(a.expr.type);
    }
    auto bytes = static_cast<double>(written);
    for (const std::string& loop : band_.loops) {
      if (!draft_.knowsExtent(band_, loop) || draft_.isTiled(band_, loop)) return false;
      bytes *= draft_.extentOf(band_, loop);
    }
    const Target& target = draft_.target();
    const bool isLikely = bytes >= 2.0 * target.l3Bytes && target.vectorFillsLine();
    return bytes > 4.0 * target.l2Bytes && draft_.chooseWhether(band_, "streaming", isLikely);
  }

  /// A factor for a tile of that many points. Dice are kept from tiles that take minutes to
  /// compile.
  int64_t chooseCopies(const std::string& knob, std::vector<int64_t> options, int64_t points,
                       int64_t seed) {
    const double cycles = scalarCycles(band_) * points / lanesOf(band_, draft_.target());
    while (draft_.isRandom() && options.size() > 1 && options.back() * cycles > kLongestRandomTile)
      options.pop_back();
    return draft_.choose(band_, knob, std::move(options), seed);
  }

  /// A nest that was blocked by hand touches a line or two of each row at a time, which no
  /// prefetcher follows. A strip of its blocks is then walked row by row.
  bool hasShortRows(const std::string& inner) const {
    constexpr int64_t kShortRow = 64;
    const auto startsRows = [&](auto& a) {
      return a.isTarget && a.isContiguous(inner) && jumpsAlong(a.expr, band_.loops[0]);
    };
    return band_.loops.size() >= 3 && countOf(startsRows) > 0 && draft_.knowsExtent(band_, inner) &&
           draft_.extentOf(band_, inner) <= kShortRow;
  }

  /// Whether the lanes' loop should be cut into columns, each of which runs all the other loops:
  /// because its lanes lie in rows of their own, or because the threads have no other loop.
  bool needsColumns(const std::string& inner) const {
    const auto isFree = [&](const std::string& loop) {
      return loop != inner && draft_.allows({band_.step("parallel", {loop})});
    };
    if (inner == band_.loops[0])
      return band_.loops.size() > 1 && draft_.allows({band_.step("parallel", {inner})});
    return draft_.mayFork(band_) && !draft_.tileOf(band_, inner) &&
           std::ranges::none_of(band_.loops, isFree) &&
           draft_.allows({band_.step("interchange", {inner, band_.loops[0]}),
                          band_.step("parallel", {inner})});
  }

  /// How many register tiles wide a column is. Short stretches of a row defeat the prefetcher.
  int64_t chooseColumn(const std::string& inner, int64_t width) {
    if (stridedAlong(inner) > 0) return 1;
    const int64_t fitting = draft_.extentOf(band_, inner) / width / draft_.threads();
    const int64_t bytes = width * bytesOf(band_.accesses.front().expr.type);
    return draft_.choose(band_, "column", {1, 2, 4, 8, 16, 32, 64, 128},
                         std::min(kColumnBytes / bytes, fitting));
  }

  bool tryTile(const std::string& inner, bool vectorises, bool jams) {
    const Loops held = vectorises ? heldLoops(inner) : Loops();
    const bool inStrips = vectorises && held.empty() && hasShortRows(inner);
    if (inStrips && jams) return false;
    const Jam jam = jams ? chooseJam(inner, held) : Jam();
    if (jams && jam.rows == 1) return false;
    const auto sums = targetsStillAlong(held.empty() ? inner : held[0]);

    Script steps;
    Loops outer, carriers = held, points;
    for (const std::string& loop : band_.loops) {
      if (loop == jam.loop) {
        points.push_back(loop);
        if (jam.isTiled) continue;
        steps.push_back(band_.step("tile", {loop, std::to_string(jam.rows)}));
        outer.push_back(tiles(loop, jam.rows));
      } else if (loop != inner && std::ranges::count(held, loop) == 0) {
        outer.push_back(loop);
      }
    }
    if (inStrips) {
      const std::string blocks = outer[0];
      std::ranges::rotate(outer, outer.begin() + 1);
      if (!draft_.isTiled(band_, blocks)) {
        const int64_t strip = chooseStrip(draft_, band_);
        steps.push_back(band_.step("tile", {blocks, std::to_string(strip)}));
        outer.insert(outer.begin(), tiles(blocks, strip));
      }
    }
    std::string along = inner;
    const bool streams = vectorises && chooseStreaming(inner);
    if (vectorises) {
      const int64_t width = chooseWidth(inner, !sums.empty(), jam.rows, held, streams);
      Loops arguments = {inner, std::to_string(width)};
      if (outer.empty() && held.empty() && draft_.mayFork(band_)) {
        const int64_t chunk = draft_.isRandom() ? 2 * width
                              : forksAsWritten(draft_.model()) && sums.empty()
                                  ? std::max(kShortChunk, 2 * width)
                                  : kChunk;
        arguments.insert(arguments.begin() + 1, std::to_string(chunk));
        outer.push_back(tiles(inner, chunk));
      }
      along = tiles(inner, width);
      if ((held.empty() ? sums.empty() : inner != band_.loops[0]) && !inStrips &&
          needsColumns(inner)) {
        const int64_t count = held.empty() ? chooseColumn(inner, width) : 1;
        if (count > 1) arguments.insert(arguments.begin() + 1, std::to_string(count * width));
        outer.insert(outer.begin(), tiles(inner, count * width));
      }
      steps.push_back(band_.step("tile", arguments));
      points.push_back(inner);
    }
    const bool leads =
        !outer.empty() && outer[0].starts_with(inner + "/") && band_.loops.size() > 1;
    if (std::ranges::count(outer, along) == 0) (held.empty() ? carriers : outer).push_back(along);

    Loops order = outer;
    order.insert(order.end(), carriers.begin(), carriers.end());
    order.insert(order.end(), points.begin(), points.end());
    if (jams || inStrips || leads || !held.empty() || inner != band_.loops.back())
      steps.push_back(band_.step("interchange", order));
    if (jams) steps.push_back(band_.step("unroll", {jam.loop}));
    if (vectorises)
      steps.push_back(band_.step("vectorize", streams ? Loops{inner, "streaming"} : Loops{inner}));
    for (const Band::Use* sum : sums)
      steps.push_back(
          {"accumulate",
           {draft_.model().statements[sum->statement].name, sum->expr.name, "at", carriers[0]}});
    if (!draft_.attempt(steps)) return false;
    forkLoops(draft_, band_, outer);
    return true;
  }

  Draft& draft_;
  const Band& band_;
  std::vector<Band::Use> accesses_;  ///< Those that reach memory.
};

}  // namespace

int64_t chooseStrip(Draft& draft, const Band& band) {
  return draft.choose(band, "strip", {16, 32, 64, 128}, 64);
}

bool sumsRowsOfUnknownLength(const Draft& draft, size_t statement) {
  const Band band = bandOfStatement(draft.schedule(), statement);
  const std::string& inner = band.loops.back();
  const auto isMatrix = [&](const Band::Use& a) {
    const std::vector<Affine>& strides = band.model->buffers.at(a.expr.name).strides;
    return strides.size() == 2 && !strides[0].isConstant() && a.isContiguous(inner) &&
           band.isStreamed(a);
  };
  const auto isMovingTarget = [&](const Band::Use& a) { return a.isTarget && a.movesAlong(inner); };
  return band.loops.size() == 2 && std::ranges::any_of(band.accesses, isMatrix) &&
         std::ranges::none_of(band.accesses, isMovingTarget) && !draft.knowsExtent(band, inner) &&
         draft.model().statements[statement].reduction;
}

void sketchStreaming(Draft& draft, const Band& band) { StreamingSketch(draft, band).write(); }

}  // namespace lw
