#include "codegen/prefetch.h"

#include <algorithm>

#include "analysis/subscripts.h"
#include "ir/certain.h"

namespace lw {
namespace {

/// The constant parts of a load's subscripts.
std::vector<int64_t> offsetsOf(const Expr& load) {
  std::vector<int64_t> offsets(load.operands.size());
  std::ranges::transform(load.operands, offsets.begin(), [](auto& s) { return s.index.constant; });
  return offsets;
}

/// Of each array that the tile reads in whole vectors, the load that lies furthest ahead.
std::map<std::string, Expr> leadingLoadsOf(const Tile& tile) {
  std::map<std::string, Expr> leading;
  for (const Action* action : tile.block.actions) {
    for (const Expr& load : loadsOf(action->value)) {
      const Storage& storage = tile.program.storage.at(load.name);
      if (storage.place != Storage::Place::Argument || storage.layout.rowPointers ||
          isIndirect(load) || !tile.vector.isContiguous(tile.inCopy(load, 0)))
        continue;
      Expr& first = leading.try_emplace(load.name, load).first->second;
      if (offsetsOf(load) > offsetsOf(first)) first = load;
    }
  }
  return leading;
}

}  // namespace

void prefetchRowsAfter(Code& code, const Item& loop, const ScalarText& text) {
  constexpr int64_t kElementsAhead = 256, kElementsInRow = 16;
  std::vector<Expr> starts;
  for (const Action* action : actionsIn(loop)) {
    for (const Expr& load : loadsOf(action->value)) {
      const Expr* first = load.operands.size() == 1 ? opaquePartOf(load[0]) : nullptr;
      if (!first) continue;
      // Only what the loop's length has just read is known to be readable.
      const Expr& read = first->op == Op::Cast ? (*first)[0] : *first;
      const Expr start = lw::load(load.name, load.type, {*first});
      if (affinePartOf(load[0]) == Affine::of(action->loops.back()) && read.op == Op::Load &&
          alwaysEvaluates(loop.trips->value, read) && std::ranges::count(starts, start) == 0)
        starts.push_back(start);
    }
  }
  for (const Expr& start : starts)
    for (int64_t ahead = 0; ahead < kElementsInRow; ahead += kCacheLine / bytesOf(start.type))
      code.line("__builtin_prefetch(&{} + {});", text(start), kElementsAhead + ahead);
}

void prefetchStreams(const Tile& tile) {
  constexpr int64_t kBytesAhead = 2048;
  const Item& lanes = *tile.block.points.back();
  std::set<std::string> lines;
  for (const auto& [array, load] : leadingLoadsOf(tile)) {
    for (size_t copy = 0; copy < tile.copies.size(); ++copy) {
      const int64_t offset = (tile.copies[copy].at(lanes.variable) - lanes.origin).constant;
      const std::string element = tile.text(inLane(tile.inCopy(load, copy), 0));
      if (offset * bytesOf(load.type) % kCacheLine == 0 && lines.insert(element).second)
        tile.code.line("__builtin_prefetch(&{} + {});", element, kBytesAhead / bytesOf(load.type));
    }
  }
}

}  // namespace lw
