#include <algorithm>

#include "analysis/subscripts.h"
#include "codegen/register_tile.h"
#include "triton/emit/block_nest.h"

namespace lw::triton {
namespace {

constexpr int64_t kMostRows = 12;
const std::string kFirstRow = "lw_row";

/// The loop over the terms, around `rows` rows from `origin`.
Item tileOf(const BlockNest& nest, const Assign& update, const Affine& origin, int64_t rows) {
  const auto level = nest.levels.end() - 3;
  const BlockNest::Level &row = level[0], &term = level[1], &column = level[2];
  Action action{.loops = {term.counter, row.counter, column.counter},
                .target = update.target,
                .value = update.value,
                .reduction = Op::Add,
                .accumulatesFrom = 0};
  const auto around = [&](Item inner, const std::string& counter, Mapping mapping,
                          const Affine& first, int64_t length) {
    return Item{.children = {std::move(inner)},
                .variable = counter,
                .mapping = mapping,
                .origin = first,
                .length = length};
  };
  for (const auto& [counter, first, length] :
       {std::tuple(term.counter, Affine(0), term.extent), std::tuple(row.counter, origin, rows),
        std::tuple(column.counter, Affine(0), column.extent)}) {
    const Affine offset = Affine::of(counter) - first;
    action.domain = join(action.domain, {offset, length - 1 - offset});
  }
  Item item = around({.action = action}, column.counter, Mapping::Vector, 0, column.extent);
  item = around(std::move(item), row.counter, Mapping::Unrolled, origin, rows);
  item = around(std::move(item), term.counter, Mapping::Sequential, 0, 0);
  item.unrollFactor = 2;
  return item;
}

}  // namespace

bool writeInRegisterTiles(Code& code, const BlockNest& nest, const InstanceMemory& memory,
                          const InstanceOptions& options) {
  const auto* update = std::get_if<Assign>(&nest.body->at(0).node);
  const size_t depth = nest.levels.size();
  if (!update || nest.body->size() != 1 || nest.reductions.empty() || depth < 3 ||
      update->value.op != Op::Add || update->value[1].op != Op::Multiply)
    return false;
  const auto movesAlong = [&](size_t level) {
    return usesIndex(update->target, nest.levels[level].counter);
  };
  const auto isPacked = [](const Expr& e) { return e.op == Op::Load && !isIndirect(e); };
  const int64_t bytes = nest.levels.back().extent * bytesOf(update->target.type);
  const int64_t vectors = std::max<int64_t>(bytes / options.vectorBytes, 1);
  if (!movesAlong(depth - 3) || movesAlong(depth - 2) || !movesAlong(depth - 1) ||
      !std::ranges::all_of(update->value[1].operands, isPacked) ||
      8 * vectors > options.vectorRegisters)
    return false;

  // Beside the accumulators go a row of the right operand and an element of the left.
  const int64_t extent = nest.levels[depth - 3].extent;
  const int64_t rows =
      std::min({extent, kMostRows, (options.vectorRegisters - vectors - 1) / vectors});
  const Target target{.vectorBytes = options.vectorBytes,
                      .vectorRegisters = options.vectorRegisters};
  const ScalarText text;
  const auto writeTile = [&](const Affine& origin, int64_t height) {
    const Item tile = tileOf(nest, *update, origin, height);
    writeBlock(blockAt(tile, {}, memory.program).value(), {}, memory.program, target, {code, text});
  };
  nest.open(code, depth - 3);
  code.line("LW_PRAGMA(GCC unroll 1)");
  code.open("for (long {0} = 0; {0} < {1}; {0} += {2})", kFirstRow, extent - extent % rows, rows);
  writeTile(Affine::of(kFirstRow), rows);
  code.close();
  if (extent % rows != 0) writeTile(extent - extent % rows, extent % rows);
  code.close(depth - 3);
  return true;
}

}  // namespace lw::triton
