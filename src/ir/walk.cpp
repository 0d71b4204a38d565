#include "ir/walk.h"

namespace lw {

std::vector<Block*> innerBlocks(Stmt& stmt) {
  if (auto* loop = std::get_if<For>(&stmt.node)) return {&loop->body};
  if (auto* branch = std::get_if<If>(&stmt.node)) return {&branch->then, &branch->otherwise};
  return {};
}

std::vector<Expr*> ownExprs(Stmt& stmt) {
  if (auto* assign = std::get_if<Assign>(&stmt.node)) return {&assign->target, &assign->value};
  if (auto* loop = std::get_if<For>(&stmt.node))
    return {&loop->counter, &loop->first, &loop->condition};
  if (auto* branch = std::get_if<If>(&stmt.node)) return {&branch->condition};
  return {};
}

void forEachStmt(Stretch stretch, const std::function<void(Stmt&)>& visit) {
  for (Stmt& stmt : stretch) {
    visit(stmt);
    for (Block* block : innerBlocks(stmt)) forEachStmt(*block, visit);
  }
}

void forEachExpr(Stretch stretch, const std::function<void(Expr&)>& visit) {
  forEachStmt(stretch, [&](Stmt& stmt) {
    for (Expr* expr : ownExprs(stmt)) visit(*expr);
  });
}

}  // namespace lw
