#include <algorithm>
#include <span>

#include "plan/sketches.h"
#include "schedule/primitives.h"

namespace lw {
namespace {

/// The three loops of a band in which all that is read is reused. The target moves along `rows` and
/// `columns`, the latter in its last subscript, and stays put along `terms`.
struct Roles {
  std::string rows, columns, terms;
};

std::optional<Roles> rolesIn(const Band& band) {
  if (!band.isLeaf || band.statements.size() != 1 || !hasVectorForm(band)) return std::nullopt;
  const Band::Use& target = band.accesses.front();
  const auto reads = std::span(band.accesses).subspan(1);
  std::vector<std::string> still = band.loops;
  std::erase_if(still, [&](const std::string& loop) { return target.movesAlong(loop); });
  const auto columns =
      std::ranges::find_if(band.loops.rbegin(), band.loops.rend(), [&](auto& loop) {
        return !target.expr.operands.empty() && target.expr.operands.back().index.uses(loop);
      });
  if (still.size() != 1 || columns == band.loops.rend()) return std::nullopt;

  for (auto rows = band.loops.rbegin(); rows != band.loops.rend(); ++rows) {
    if (rows == columns || *rows == still[0]) continue;
    const auto followsOnly = [&](const std::string& one, const std::string& other) {
      return std::ranges::any_of(reads, [&](const Band::Use& read) {
        return read.movesAlong(still[0]) && read.movesAlong(one) && !read.movesAlong(other);
      });
    };
    const auto followsBoth = [&](const Band::Use& read) {
      return read.movesAlong(*rows) && read.movesAlong(*columns);
    };
    if (followsOnly(*rows, *columns) && followsOnly(*columns, *rows) &&
        std::ranges::none_of(reads, followsBoth))
      return Roles{*rows, *columns, still[0]};
  }
  return std::nullopt;
}

/// The largest parts of the statement that stay the same along the rows, or along the columns.
struct Operands {
  std::vector<Expr> ofRows, ofColumns;
};

Operands operandsOf(const Draft& draft, const Band& band, const Roles& roles) {
  const Statement& statement = draft.model().statements[band.statements[0]];
  const Substitution iterators = iteratorsFromLoops(draft.schedule(), band.statements[0]);
  Operands operands;
  rewrite(statement.value, [&](const Expr& part) -> std::optional<Expr> {
    const Expr moved = substitute(part, iterators);
    const bool followsColumns = usesIndex(moved, roles.columns);
    if (contains(part, statement.target) || (followsColumns && usesIndex(moved, roles.rows)))
      return std::nullopt;
    auto& parts = followsColumns ? operands.ofColumns : operands.ofRows;
    if (!loadsOf(part).empty() && std::ranges::count(parts, part) == 0) parts.push_back(part);
    return part;
  });
  return operands;
}

int64_t roundUp(int64_t value, int64_t step) { return (value + step - 1) / step * step; }

/// The size, at most `limit` and a multiple of `step`, that cuts `extent` into near-equal tiles.
int64_t evenTile(int64_t extent, int64_t limit, int64_t step, int64_t leastCount = 1) {
  const int64_t count = std::max(leastCount, (extent + limit - 1) / limit);
  return std::max(2 * step, roundUp((extent + count - 1) / count, step));
}

class BlockedSketch {
 public:
  BlockedSketch(Draft& draft, const Band& band, Roles roles)
      : draft_(draft),
        band_(band),
        roles_(std::move(roles)),
        operands_(operandsOf(draft, band, roles_)),
        bytes_(bytesOf(band.accesses.front().expr.type)) {}

  bool write() {
    chooseRegisterTile();
    rows_.isPacked = draft_.chooseWhether(band_, "pack_rows", packsRows(rows_.tile));
    columns_.isPacked = draft_.chooseWhether(band_, "pack_columns", packsColumns());
    // One side's panel is shared, and each thread takes blocks of the other side into its L2.
    const bool blocksColumns = draft_.chooseWhether(band_, "block_columns", prefersColumnBlocks());
    Side shared = rows_, blocked = columns_;
    if (!blocksColumns) std::swap(shared, blocked);
    const int64_t depth = chooseDepth(shared);
    const int64_t block = chooseBlock(blocked, depth);
    // Whole products in parallel need no shared panel, if there are enough of them.
    const auto batch =
        std::ranges::find_if_not(band_.loops, [&](auto& loop) { return hasRole(loop); });
    const bool isBatch =
        batch != band_.loops.end() && draft_.extentOf(band_, *batch) / 4 >= draft_.threads();
    const int64_t slice = isBatch ? 0 : chooseSlice(shared, blocked, block);
    const int64_t step = std::max(slice, shared.tile);
    const int64_t panel = roundUp(draft_.isRandom() ? 3 * step : kPanel, step);

    const std::string termTiles = freeName(tiles(roles_.terms, depth)),
                      blocks = tiles(blocked.loop, block),
                      share = slice ? tiles(shared.loop, slice) : blocks;
    std::vector<std::string> order = band_.loops;
    std::erase_if(order, [&](const std::string& loop) { return hasRole(loop); });
    order.insert(order.end(),
                 {tiles(shared.loop, panel), termTiles, blocks, tiles(shared.loop, shared.tile),
                  tiles(blocked.loop, blocked.tile), roles_.terms, roles_.rows, roles_.columns});
    const auto number = [](int64_t value) { return std::to_string(value); };
    std::vector<std::string> sharedTiles = {shared.loop, number(panel), number(shared.tile)};
    // A tile that it lies in is its panel.
    if (draft_.tileOf(band_, shared.loop) >= 4 * shared.tile) {
      std::erase(order, tiles(shared.loop, panel));
      sharedTiles.erase(sharedTiles.begin() + 1);
    }
    if (slice) {
      order.insert(std::ranges::find(order, blocks) + 1, share);
      sharedTiles.insert(sharedTiles.end() - 1, number(slice));
    }
    Script steps = {band_.step("tile", sharedTiles),
                    band_.step("tile", {blocked.loop, number(block), number(blocked.tile)}),
                    band_.step("tile", {roles_.terms, number(depth)}),
                    band_.step("interchange", order),
                    band_.step("unroll", {roles_.rows}),
                    band_.step("vectorize", {roles_.columns}),
                    band_.step("accumulate", {band_.accesses[0].expr.name, "at", roles_.terms})};
    for (const auto& [side, at] : {std::pair(shared, termTiles), std::pair(blocked, share)})
      for (const Expr& operand : side.isPacked ? side.operands : std::vector<Expr>())
        steps.push_back(band_.step("pack", {wordFor(operand), "at", at}));
    if (const int64_t factor = draft_.choose(
            band_, "unroll", {1, 2, 4},
            rows_.tile * columns_.tile > 16 * lanesOf(band_, draft_.target()) ? 2 : 4);
        factor > 1)
      steps.push_back(band_.step("unroll", {roles_.terms, number(factor)}));
    if (!draft_.attempt(steps)) return false;

    if (!draft_.mayFork(band_)) return true;
    const auto fork = [&](const std::string& loop, bool isUneven) {
      std::vector<std::string> arguments = {loop};
      if (draft_.chooseWhether(band_, "dynamic", isUneven)) arguments.emplace_back("dynamic");
      return draft_.attempt({band_.step("parallel", arguments)});
    };
    // The products of a batch may be so small that dealing them out would take longer.
    if (isBatch && fork(order[0], false)) return true;
    if (fork(blocks, true) && slice) draft_.attempt({band_.step("collapse", {blocks, share})});
    return true;
  }

 private:
  static constexpr int64_t kPanel = 4096;

  struct Side {
    std::string loop;
    int64_t tile = 0;  ///< Of the register tile.
    std::vector<Expr> operands;
    bool isPacked = true;
  };

  bool hasRole(const std::string& loop) const {
    return loop == roles_.rows || loop == roles_.columns || loop == roles_.terms;
  }

  /// The name that a new loop gets, if one around it has that already.
  std::string freeName(const std::string& name) const {
    const Path path = loopsAround(draft_.schedule(), band_.statements[0]);
    return std::ranges::count(path, name, &Node::name) > 0 ? freeName(name + "'") : name;
  }

  /// Cycles for each point of a step along the terms, on two FMA units and two load ports, with
  /// what the edges waste and packing the rows takes.
  double costOf(int64_t rows, int64_t vectors, int64_t lanes) const {
    constexpr double kFmaLatency = 4, kLoopOverhead = 0.25, kPerLoad = 0.06;
    const auto loads = static_cast<double>(rows + vectors);
    const double cycles = std::max({rows * vectors / 2.0, loads / 2, kFmaLatency});
    const auto padding = [&](const std::string& loop, int64_t tile) {
      const int64_t extent = draft_.extentOf(band_, loop);
      return draft_.knowsExtent(band_, loop) ? 1.0 * roundUp(extent, tile) / extent : 1;
    };
    const double packing =
        packsRows(rows) ? 1.0 * lanes / draft_.extentOf(band_, roles_.columns) : 0;
    return (cycles + kLoopOverhead + kPerLoad * loads) / (rows * vectors) *
               padding(roles_.rows, rows) * padding(roles_.columns, vectors * lanes) +
           packing;
  }

  void chooseRegisterTile() {
    const Target& target = draft_.target();
    int64_t lanes = lanesOf(band_, target);
    // A masked store holds up the load of the next row, if that starts within the same vector.
    if (lanes > 2 && draft_.knowsExtent(band_, roles_.columns) &&
        draft_.extentOf(band_, roles_.columns) == 3 * lanes / 2)
      lanes /= 2;
    const auto mostRows = [&](int64_t vectors) {
      const int64_t operands = vectors * std::ssize(operands_.ofColumns) + 1 + !target.hasFma;
      return std::clamp<int64_t>((target.vectorRegisters - operands) / vectors, 2, 12);
    };
    const auto bestRows = [&](int64_t vectors) {
      int64_t best = 2;
      for (int64_t rows = 3; rows <= mostRows(vectors); ++rows)
        if (costOf(rows, vectors, lanes) < costOf(best, vectors, lanes)) best = rows;
      return best;
    };
    const std::vector<int64_t> widths = {1, 2, 3, 4};
    const int64_t vectors = draft_.choose(
        band_, "vectors", widths,
        std::ranges::min(widths, {}, [&](int64_t v) { return costOf(bestRows(v), v, lanes); }));
    std::vector<int64_t> heights;
    for (int64_t rows = 2; rows <= mostRows(vectors); ++rows) heights.push_back(rows);
    rows_ = {roles_.rows, draft_.choose(band_, "rows", heights, bestRows(vectors)),
             operands_.ofRows};
    columns_ = {roles_.columns, vectors * lanes, operands_.ofColumns};
  }

  /// Whether the operands are plain elements, which lie side by side along the loop.
  bool liesAlong(const std::vector<Expr>& operands, const std::string& loop) const {
    const Substitution iterators = iteratorsFromLoops(draft_.schedule(), band_.statements[0]);
    return std::ranges::all_of(operands, [&](const Expr& operand) {
      const auto use =
          std::ranges::find(band_.accesses, substitute(operand, iterators), &Band::Use::expr);
      return use != band_.accesses.end() && use->isContiguous(loop);
    });
  }

  /// Rows that are read in place need a register for the address of each.
  bool packsRows(int64_t rows) const {
    constexpr int64_t kAddressRegisters = 8;
    return !liesAlong(operands_.ofRows, roles_.terms) ||
           rows * std::ssize(operands_.ofRows) > kAddressRegisters;
  }

  /// Columns that are read in place are slow in partial tiles, and slow to read again unless the
  /// first cache holds them.
  bool packsColumns() const {
    const int64_t width = draft_.extentOf(band_, roles_.columns);
    const int64_t bytes = bytesPerTerm(columns_) * draft_.extentOf(band_, roles_.terms);
    const bool areWhole = width % columns_.tile == 0 || width > 64 * columns_.tile;
    const bool areCheap = width <= draft_.target().l1Bytes / bytes ||
                          draft_.extentOf(band_, roles_.rows) <= 3 * rows_.tile;
    return !liesAlong(operands_.ofColumns, roles_.columns) ||
           !draft_.knowsExtent(band_, roles_.columns) || !areWhole || !areCheap;
  }

  /// The threads need enough blocks to share.
  bool prefersColumnBlocks() const {
    return draft_.tileOf(band_, roles_.rows) ||
           2 * draft_.extentOf(band_, roles_.columns) >= draft_.extentOf(band_, roles_.rows);
  }

  /// A side that only the statement's condition reads has no operand to pack.
  int64_t bytesPerTerm(const Side& side) const {
    return bytes_ * std::max<int64_t>(1, std::ssize(side.operands));
  }

  /// A strip of the shared panel stays in L1 while the block streams past it.
  int64_t chooseDepth(const Side& shared) {
    if (const std::optional<int64_t> span = draft_.spanOf(band_, roles_.terms);
        span > 1 && span <= kPanel / 8)
      return *span;
    if (draft_.isRandom()) return draft_.choose(band_, "depth", {2, 5, 16, 64}, 0);
    const int64_t strip = shared.tile * bytesPerTerm(shared);
    const int64_t limit = std::clamp<int64_t>(draft_.target().l1Bytes * 3 / 4 / strip, 128, 384);
    const int64_t extent = draft_.extentOf(band_, roles_.terms);
    const auto depthFor = [&](int64_t most) {
      return draft_.knowsExtent(band_, roles_.terms) ? evenTile(extent, most, 8) : most;
    };
    std::vector<int64_t> depths;
    for (const int64_t most : {96, 128, 192, 256, 384, 512, 768}) depths.push_back(depthFor(most));
    return draft_.choose(band_, "depth", depths, depthFor(limit));
  }

  int64_t chooseBlock(const Side& blocked, int64_t depth) {
    if (draft_.isRandom()) return blocked.tile * draft_.choose(band_, "block", {2, 3, 8}, 0);
    const int64_t line = depth * bytesPerTerm(blocked);
    const int64_t extent = draft_.extentOf(band_, blocked.loop);
    const int64_t threads = draft_.mayFork(band_) ? draft_.threads() : 1;
    // Blocks that cannot be made to fit the threads are kept small, so that they even out.
    const bool mayBeUneven = threads > 1 && !draft_.knowsExtent(band_, blocked.loop);
    const int64_t fitting =
        std::min<int64_t>(draft_.target().l2Bytes / 2 / line, mayBeUneven ? 96 : 192);
    std::vector<int64_t> counts;
    const auto countFor = [&](int64_t most) {
      if (!draft_.knowsExtent(band_, blocked.loop))
        return std::max<int64_t>(2, most / blocked.tile);
      const int64_t blocks = roundUp((extent + most - 1) / most, threads);
      return evenTile(extent, most, blocked.tile, blocks) / blocked.tile;
    };
    for (const int64_t most : {48, 72, 96, 144, 192, 288, 384, 576})
      counts.push_back(countFor(most));
    return blocked.tile *
           draft_.choose(band_, "block", counts, countFor(std::max<int64_t>(fitting, 1)));
  }

  /// Where the blocks are too few for the threads, the panel is cut into slices as well; else 0.
  /// Each slice packs its block again, so it must not be short.
  int64_t chooseSlice(const Side& shared, const Side& blocked, int64_t block) {
    if (!draft_.mayFork(band_)) return 0;
    if (draft_.isRandom()) return shared.tile * draft_.choose(band_, "slice", {0, 2}, 0);
    constexpr int64_t kSharesOfAThread = 3;
    const int64_t blocks = roundUp(draft_.extentOf(band_, blocked.loop), block) / block;
    const int64_t extent = draft_.extentOf(band_, shared.loop);
    const bool fitsThreads =
        draft_.knowsExtent(band_, blocked.loop) && blocks % draft_.threads() == 0;
    std::vector<int64_t> slices = {0};
    int64_t seed = 0, count = 1;
    for (const int64_t length : {768, 384, 192, 96}) {
      if (length >= extent || draft_.spanOf(band_, shared.loop)) continue;
      slices.push_back(roundUp(length, shared.tile));
      if (fitsThreads || blocks * count >= kSharesOfAThread * draft_.threads()) continue;
      seed = slices.back();
      count = roundUp(extent, seed) / seed;
    }
    return draft_.choose(band_, "slice", slices, seed);
  }

  Draft& draft_;
  const Band& band_;
  Roles roles_;
  Operands operands_;
  int64_t bytes_;
  Side rows_, columns_;
};

}  // namespace

bool suitsBlocking(const Band& band) { return rolesIn(band).has_value(); }

bool canBlock(Draft draft, const Band& band) {
  const std::optional<Roles> roles = rolesIn(band);
  return roles && BlockedSketch(draft, band, *roles).write();
}

std::string termsLoopOf(const Band& band) { return rolesIn(band)->terms; }

bool sketchBlocked(Draft& draft, const Band& band) {
  const std::optional<Roles> roles = rolesIn(band);
  if (!roles) return false;
  // A pack pays only if it is read many times.
  constexpr int64_t kLeastReuse = 8;
  const bool pays = std::min(draft.extentOf(band, roles->rows),
                             draft.extentOf(band, roles->columns)) >= kLeastReuse;
  return draft.chooseWhether(band, "blocked", pays) && BlockedSketch(draft, band, *roles).write();
}

}  // namespace lw
