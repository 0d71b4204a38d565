#include "frontend/body/checks.h"

#include <algorithm>
#include <utility>

#include "frontend/body/walk.h"

namespace lw {
namespace {

bool fails(const Block& arm) {
  return std::ranges::any_of(
      arm, [](const Stmt& stmt) { return std::holds_alternative<Fail>(stmt.node); });
}

}  // namespace

void separateChecks(Block& block) {
  for (Stmt& stmt : std::exchange(block, {})) {
    for (Block* inner : innerBlocks(stmt)) separateChecks(*inner);
    auto* branch = std::get_if<If>(&stmt.node);
    if (!branch || (!fails(branch->then) && !fails(branch->otherwise))) {
      block.push_back(std::move(stmt));
      continue;
    }
    const bool failsIfTrue = fails(branch->then);
    const Expr& test = branch->condition;
    block.push_back(
        {If{failsIfTrue ? test : make(Op::Not, {test}), {{Fail{}, stmt.line}}}, stmt.line});
    std::ranges::move(failsIfTrue ? branch->otherwise : branch->then, std::back_inserter(block));
  }
}

}  // namespace lw
