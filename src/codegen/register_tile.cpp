#include "codegen/register_tile.h"

#include <algorithm>
#include <span>

#include "codegen/overlap.h"
#include "codegen/tile_body.h"

namespace lw {
namespace {

constexpr int kMostGatheredRows = 12;
constexpr int kShortLanes = 4;
/// Each adds a copy of the body to the masked tile.
constexpr size_t kMostMaskedAccumulators = 16;
/// Overlapping tiles write the body out twice more.
constexpr size_t kMostOverlappingUpdates = 4;

class TileWriter {
 public:
  TileWriter(const TileBlock& block, const Program& program, const Target& target,
             const PlainLoops& plain)
      : tile_(block, program, target, plain),
        accumulators_(tile_),
        block_(block),
        target_(target),
        plain_(plain),
        code_(plain.code),
        inWholeTiles_(conditionsIn(true)) {}

  void write(const Constraints& context) {
    if (block_.carriers.empty()) return writeOnce(context);
    const Range& range = block_.carriers[0].range;
    const size_t braces = plain_.openGuard(range.guard);
    if (block_.whole.empty() && accumulators_.isEmpty())
      writeWholeTiles(tile_.text(range.first), tile_.text(range.last));
    else
      writeInStretches(context);
    code_.close(braces);
  }

 private:
  Conditions conditionsIn(bool wholeTile) const {
    Conditions conditions(block_.actions.size());
    std::ranges::transform(block_.actions, conditions.begin(), [&](const Action* action) {
      return block_.conditionsOf(*action, wholeTile);
    });
    return conditions;
  }

  bool fillsPack() const { return tile_.program.storage.at(block_.actions[0]->target.name).isPack; }

  /// Whether it fills a pack from a source that lies across the lanes.
  bool gathersPack() const {
    const auto isGathered = [&](const Expr& load) {
      const Expr lanes = tile_.inCopy(load, 0);
      return varies(lanes) && !tile_.vector.isContiguous(lanes);
    };
    return fillsPack() && std::ranges::any_of(loadsOf(block_.actions[0]->value), isGathered);
  }

  bool masksPartialTiles() const { return tile_.hasMasks && !gathersPack(); }

  /// Whether the masked tiles add their terms to the same registers as the whole ones.
  bool sharesAccumulators() const {
    return !block_.whole.empty() && masksPartialTiles() && block_.edge.empty() &&
           accumulators_.areReductions() && accumulators_.count() <= kMostMaskedAccumulators;
  }

  void writeOnce(const Constraints& context) {
    if (plain_.openGuard(block_.whole) == 0) code_.open("");
    writeWholeTile();
    if (!block_.whole.empty()) {
      code_.otherwise();
      if (masksPartialTiles())
        writeMaskedTile();
      else
        writePartialTile(*block_.points[0], context);
    }
    code_.close();
  }

  /// The carrier's range splits into partial tiles, whole tiles and partial tiles.
  void writeInStretches(const Constraints& context) {
    const auto& [loop, range] = block_.carriers[0];
    std::vector<Expr> from = lowerBounds(block_.whole, loop->variable);
    std::vector<Expr> to = upperBounds(block_.whole, loop->variable);
    const bool hasHead = !from.empty(), hasTail = !block_.whole.empty();
    from.push_back(indexOf(Affine::of("lw_first")));
    to.push_back(indexOf(Affine::of("lw_final")));
    code_.open("");
    code_.line("const long lw_first = {}, lw_final = {};", tile_.text(range.first),
               tile_.text(range.last));
    code_.line("long lw_from = {}, lw_to = {};", tile_.text(chain(Op::Max, from)),
               tile_.text(chain(Op::Min, to)));
    const Constraints fixed = notNaming(block_.whole, loop->variable);
    const std::string hasWhole =
        "lw_from <= lw_to" + (fixed.empty() ? "" : " && " + conditionText(fixed));

    if (const std::optional<Constraints> bounds = overlappingBounds()) {
      code_.open("if ({})", hasWhole);
      writeOverlappingRow(*bounds, hasHead);
      code_.otherwise();
      writePartialTiles("lw_first", "lw_final");
      return code_.close(2);
    }

    const bool shares = sharesAccumulators();
    if (shares) accumulators_.load(context, false);
    if (hasHead) {
      // The partial tiles are written once, for both ends.
      code_.line("int lw_ahead = {};", hasWhole);
      code_.open("for (long lw_start = lw_first;; lw_start = lw_to + 1, lw_ahead = 0)");
      writePartialTiles("lw_start", "lw_ahead ? lw_from - 1 : lw_final");
      code_.line("if (!lw_ahead) break;");
    } else {
      code_.open("if ({})", hasWhole);
    }
    const bool allRun = std::ranges::all_of(inWholeTiles_, [](auto& c) { return c && c->empty(); });
    if (!shares) accumulators_.load(context, allRun);
    writeWholeTiles("lw_from", "lw_to");
    if (!shares) accumulators_.store(context, allRun);
    if (hasTail && !hasHead) {
      code_.otherwise();
      code_.line("lw_to = lw_first - 1;");
    }
    code_.close();
    if (hasTail && !hasHead) writePartialTiles("lw_to + 1", "lw_final");
    if (shares) accumulators_.store(context, false);
    code_.close();
  }

  std::optional<Constraints> overlappingBounds() const {
    const bool hasPartialEnds =
        notNaming(block_.whole, block_.carriers[0].loop->variable) != block_.whole;
    if (!hasPartialEnds || tile_.vector.lanes() == 1 || block_.points.back()->streaming)
      return std::nullopt;
    const bool hasCheapMasks = target_.vectorFillsLine();  // Those of AVX-512.
    if (hasCheapMasks || tile_.copies.size() * block_.actions.size() > kMostOverlappingUpdates)
      return std::nullopt;
    return boundsForOverlapping(block_, tile_.program);
  }

  /// The whole tiles, of which there is at least one, and at each end one that overlaps them.
  void writeOverlappingRow(const Constraints& bounds, bool hasHead) {
    const Item& vector = *block_.points.back();
    const auto originAt = [&](const char* tile) {
      return vector.origin.substitute({{block_.carriers[0].loop->variable, Affine::of(tile)}});
    };
    if (hasHead) {
      std::vector<Expr> starts = lowerBounds(bounds, vector.variable);
      starts.push_back(indexOf(originAt("lw_first")));
      writeMovedTile(chain(Op::Max, starts), "<", originAt("lw_from"));
    }
    writeWholeTiles("lw_from", "lw_to");
    const Substitution lastLane = {
        {vector.variable, Affine::of(vector.variable) + (vector.length - 1)}};
    std::vector<Expr> starts = upperBounds(substitute(bounds, lastLane), vector.variable);
    starts.push_back(indexOf(originAt("lw_final")));
    writeMovedTile(chain(Op::Min, starts), ">", originAt("lw_to"));
  }

  /// A whole tile that starts at `origin`, if that lies on the given side of `covered`.
  void writeMovedTile(const Expr& origin, std::string_view side, const Affine& covered) {
    Item vector = *block_.points.back();
    vector.origin = Affine::of("lw_moved");
    TileBlock moved = block_;
    moved.points.back() = &vector;
    Tile tile(moved, tile_.program, target_, plain_);
    code_.open("");
    code_.line("const long lw_moved = {};", tile_.text(origin));
    code_.open("if (lw_moved {} {})", side, tile_.text(indexOf(covered)));
    writeTileBody(tile, Conditions(block_.actions.size(), Constraints()), nullptr, false);
    code_.close(2);
  }

  size_t openCarriers(const std::string& first, const std::string& last, int unrollFactor) {
    size_t braces = plain_.openLoop(block_.carriers[0].loop->variable, first, last, unrollFactor);
    for (const auto& [loop, range] : std::span(block_.carriers).subspan(1))
      braces += plain_.openLoop(*loop, range);
    return braces;
  }

  void writeWholeTiles(const std::string& first, const std::string& last) {
    const size_t braces = openCarriers(first, last, block_.carriers[0].loop->unrollFactor);
    writeWholeTile();
    code_.close(braces);
  }

  void writePartialTiles(const std::string& first, const std::string& last) {
    if (masksPartialTiles()) {
      const size_t braces = openCarriers(first, last, 1);
      writeMaskedTile();
      return code_.close(braces);
    }
    const auto& [loop, range] = block_.carriers[0];
    plain_.openLoop(loop->variable, first, last);
    for (const Item& child : loop->children) writePartialTile(child, range.known);
    code_.close();
  }

  void writePartialTile(const Item& item, const Constraints& context) {
    const Expr& target = block_.actions[0]->target;
    if (fillsPack()) {
      plain_.write(nestOver(block_.points, {.target = target, .value = zeroOf(target.type)}),
                   context);
    } else if (tile_.vector.lanes() > 1 && block_.points.back()->length > kShortLanes) {
      return writeRemainder(item, context);
    }
    plain_.write(item, context);
  }

  /// A long vector loop leaves a long remainder, so short vectors take what they can of it.
  void writeRemainder(const Item& item, const Constraints& context) {
    if (item.mapping == Mapping::Vector) {
      const Item loop = inShorterVectors(item, std::min(tile_.vector.lanes(), kShortLanes));
      if (const std::optional<TileBlock> block = blockAt(loop, context, tile_.program))
        TileWriter(*block, tile_.program, target_, plain_).write(context);
    } else if (const std::optional<Range> range = rangeOf(item, context)) {
      const size_t braces = plain_.openLoop(item, *range);
      writeRemainder(item.children[0], range->known);
      code_.close(braces);
    }
  }

  /// Such a pack is copied an element at a time in any case, and with a pointer for each lane there
  /// would be too few registers.
  bool isWideGather() const {
    return gathersPack() && std::ssize(tile_.copies) * tile_.vector.lanes() > kMostGatheredRows;
  }

  void writeWholeTile() {
    if (const Action& copy = *block_.actions[0]; isWideGather())
      return plain_.write(nestOver(block_.points, {.target = copy.target, .value = copy.value}),
                          {});
    writeTileBody(tile_, inWholeTiles_, &accumulators_, false);
  }

  void writeMaskedTile() {
    writeTileBody(tile_, conditionsIn(false), sharesAccumulators() ? &accumulators_ : nullptr,
                  true);
  }

  Tile tile_;
  Accumulators accumulators_;
  const TileBlock& block_;
  const Target& target_;
  const PlainLoops& plain_;
  Code& code_;
  Conditions inWholeTiles_;
};

}  // namespace

void writeBlock(const TileBlock& block, const Constraints& context, const Program& program,
                const Target& target, const PlainLoops& plain) {
  TileWriter(block, program, target, plain).write(context);
}

}  // namespace lw
