#pragma once

#include <functional>
#include <span>

#include "ir/region.h"

// Walks that may change the statements.

namespace lw {

/// Consecutive statements of a block.
using Stretch = std::span<Stmt>;

std::vector<Block*> innerBlocks(Stmt& stmt);
/// The outermost expressions of a statement itself, targets and counters among them.
std::vector<Expr*> ownExprs(Stmt& stmt);

/// Visits statements at any depth, parents first.
void forEachStmt(Stretch stretch, const std::function<void(Stmt&)>& visit);
/// Visits the outermost expressions of statements at any depth.
void forEachExpr(Stretch stretch, const std::function<void(Expr&)>& visit);

}  // namespace lw
