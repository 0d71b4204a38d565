#include "analysis/conditions.h"

#include <algorithm>

#include "analysis/nest_place.h"

namespace lw {
namespace {

constexpr size_t kLongestArm = 4;

int changesIn(const Block& block, const Expr& condition) {
  int count = 0;
  forEach(block, [&](const Stmt& stmt) {
    const auto* assign = std::get_if<Assign>(&stmt.node);
    count +=
        assign && assign->target.op == Op::Variable && mentions(condition, assign->target.name);
  });
  return count;
}

int changesAtEndOf(const Block& block, const Expr& condition) {
  if (block.empty() || std::holds_alternative<For>(block.back().node)) return 0;
  const auto* branch = std::get_if<If>(&block.back().node);
  if (!branch) return changesIn({block.back()}, condition);
  return changesAtEndOf(branch->then, condition) + changesAtEndOf(branch->otherwise, condition);
}

}  // namespace

bool outlastsArms(const Expr& condition, const If& branch) {
  const auto isHarmless = [&](const Stmt& stmt) {
    const auto* assign = std::get_if<Assign>(&stmt.node);
    return assign ? assign->target.op == Op::Variable && !mentions(condition, assign->target.name)
                  : std::holds_alternative<Declare>(stmt.node);
  };
  return branch.then.size() + branch.otherwise.size() <= kLongestArm &&
         std::ranges::all_of(branch.then, isHarmless) &&
         std::ranges::all_of(branch.otherwise, isHarmless);
}

bool changesOnlyAtEnd(const Expr& condition, const Block& body) {
  const int changes = changesIn(body, condition);
  return !hasLoad(condition) && !mayTrap(condition) && changes > 0 &&
         changes == changesAtEndOf(body, condition);
}

}  // namespace lw
