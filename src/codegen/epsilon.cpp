#include "codegen/epsilon.h"

#include <limits>

namespace lw {

double epsilonOf(const Region& region) {
  const auto roundsToSingle = [](const Expr& expr) {
    return anyOf(expr, [](const Expr& part) {
      return part.type == Type::F32 && !part.operands.empty() && part.op != Op::Load;
    });
  };
  bool single = false;
  forEach(region.body, [&](const Stmt& stmt) {
    if (const auto* assign = std::get_if<Assign>(&stmt.node))
      single |= roundsToSingle(assign->value);
  });
  return single ? std::numeric_limits<float>::epsilon() : std::numeric_limits<double>::epsilon();
}

}  // namespace lw
