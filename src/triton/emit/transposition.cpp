#include <algorithm>

#include "codegen/vector_text.h"
#include "triton/emit/block_nest.h"

namespace lw::triton {

bool writeTransposition(Code& code, const BlockNest& nest, const InstanceMemory& memory,
                        const InstanceOptions& options) {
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
  const auto vectorOf = [&](const Expr& element, const std::string& along,
                            const std::string& across, int64_t line) {
    return substitute(element, {{along, Affine::of(along) + Affine::of(kLane)},
                                {across, Affine::of(across) + line}});
  };
  std::vector<Expr> square(side);
  for (int64_t line = 0; line < side; ++line)
    square[line] = vectorOf(copy->value, rows->counter, columns.counter, line);
  const ScalarText text;
  VectorText vector(code, text, memory.program, static_cast<int>(side), options.vectorBytes);
  square = vector.transposed(square);
  for (int64_t line = 0; line < side; ++line)
    vector.assign(vectorOf(copy->target, columns.counter, rows->counter, line), square[line]);
  code.close(nest.levels.size());
  return true;
}

}  // namespace lw::triton
