#include "codegen/prefetch.h"

#include <algorithm>

#include "analysis/subscripts.h"
#include "ir/certain.h"

namespace lw {

void prefetchRowsAfter(Code& code, const Item& loop, const ScalarText& text) {
  constexpr int64_t kElementsAhead = 256, kElementsInRow = 16, kCacheLine = 64;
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

}  // namespace lw
