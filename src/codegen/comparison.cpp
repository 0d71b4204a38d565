#include "codegen/comparison.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <ranges>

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

int64_t pitchOf(const Region& region, const Array& array) {
  const auto hasOtherType = [&](const Array& other) { return other.element != array.element; };
  if (array.strides.empty() || array.strides.back().op != Op::Constant ||
      std::ranges::none_of(region.arrays, hasOtherType))
    return 1;
  // A stride that is not constant steps over whole rows of the same structs.
  int64_t pitch = 0;
  for (const Expr& stride : array.strides | std::views::drop(array.rowPointers))
    if (stride.op == Op::Constant) pitch = std::gcd(pitch, stride.bits);
  return std::max<int64_t>(pitch, 1);
}

}  // namespace lw
