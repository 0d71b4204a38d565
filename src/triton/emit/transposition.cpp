#include <fmt/format.h>

#include <algorithm>

#include "codegen/vector_helpers.h"
#include "triton/emit/block_nest.h"

namespace lw::triton {
namespace {

/// Interleaving each vector with the one half a square below it, once for each halving of the
/// side, turns rows into columns.
void writeSquare(Code& code, Shape shape, const std::string& to, int64_t toStride,
                 const std::string& from, int64_t fromStride) {
  const int side = shape.lanes;
  const std::string type = shape.name();
  for (int row = 0; row < side; ++row)
    code.line("const {0} lw_r1_{1} = *({0} *)(&{2} + {3});", type, row, from, row * fromStride);
  for (int round = 1; round < side; round *= 2) {
    for (int row = 0; row < side; ++row) {
      std::vector<int> sources(side);
      for (int lane = 0; lane < side; ++lane)
        sources[lane] = row % 2 * side / 2 + lane / 2 + lane % 2 * side;
      code.line("const {0} lw_r{1}_{2} = LW_PICK({3}, lw_r{4}_{5}, lw_r{4}_{6}, {7});", type,
                2 * round, row, shape.mask().name(), round, row / 2, row / 2 + side / 2,
                fmt::join(sources, ", "));
    }
  }
  for (int row = 0; row < side; ++row)
    code.line("*({} *)(&{} + {}) = lw_r{}_{};", type, to, row * toStride, side, row);
}

}  // namespace

bool writeTransposition(Code& code, const BlockNest& nest, const InstanceOptions& options) {
  const auto* copy = std::get_if<Assign>(&nest.body->at(0).node);
  const auto isOfBlock = [](const Expr& e) { return e.op == Op::Load && e[0].op == Op::Index; };
  if (!copy || nest.body->size() != 1 || !isOfBlock(copy->target) || !isOfBlock(copy->value))
    return false;
  const Affine &to = copy->target[0].index, &from = copy->value[0].index;
  const BlockNest::Level& columns = nest.levels.back();
  const auto rows = std::ranges::find_if(
      nest.levels, [&](const auto& level) { return from.coefficient(level.counter) == 1; });
  if (rows >= nest.levels.end() - 1 || to.coefficient(columns.counter) != 1) return false;

  const Type type = copy->target.type;
  const int64_t side =
      std::min({rows->extent, columns.extent, int64_t{options.vectorBytes / bytesOf(type)}});
  for (const BlockNest::Level& level : nest.levels) {
    code.line("LW_PRAGMA(GCC unroll 1)");
    code.open("for (long {0} = 0; {0} < {1}; {0} += {2})", level.counter, level.extent,
              &level == &*rows || &level == &columns ? side : 1);
  }
  const ScalarText text;
  writeSquare(code, {type, static_cast<int>(side)}, text(copy->target),
              to.coefficient(rows->counter), text(copy->value), from.coefficient(columns.counter));
  code.close(nest.levels.size());
  return true;
}

}  // namespace lw::triton
