#include "triton/lower/statements.h"

#include <algorithm>
#include <set>

namespace lw::triton {
namespace {

void forEachBlock(Block& block, const std::function<void(Block&)>& visit) {
  for (Stmt& stmt : block) {
    if (auto* loop = std::get_if<For>(&stmt.node)) forEachBlock(loop->body, visit);
    if (auto* branch = std::get_if<If>(&stmt.node)) {
      forEachBlock(branch->then, visit);
      forEachBlock(branch->otherwise, visit);
    }
  }
  visit(block);
}

/// Drops the store of `t = x[i]; x[i] = t`.
void dropRoundTrips(Block& block) {
  for (size_t s = 1; s < block.size(); ++s) {
    const auto* first = std::get_if<Assign>(&block[s - 1].node);
    const auto* second = std::get_if<Assign>(&block[s].node);
    if (first && second && second->target.op == Op::Load && second->target[0].op == Op::Index &&
        first->value == second->target && second->value == first->target)
      block.erase(block.begin() + s--);
  }
}

std::set<std::string> unreadIn(const Block& block) {
  std::set<std::string> names;
  forEach(block, [&](const Stmt& stmt) {
    if (const auto* declare = std::get_if<Declare>(&stmt.node)) names.insert(declare->name);
  });
  forEachAccess(block, [&](const Expr& element, bool writes) {
    if (!writes) names.erase(element.name);
  });
  return names;
}

bool isIdle(const Stmt& stmt, const std::set<std::string>& unread) {
  if (const auto* declare = std::get_if<Declare>(&stmt.node)) return unread.contains(declare->name);
  if (const auto* assign = std::get_if<Assign>(&stmt.node))
    return unread.contains(assign->target.name);
  if (const auto* loop = std::get_if<For>(&stmt.node)) return loop->body.empty();
  const auto* branch = std::get_if<If>(&stmt.node);
  return branch && branch->then.empty() && branch->otherwise.empty();
}

}  // namespace

void forEachAccess(const Block& block, const std::function<void(const Expr&, bool)>& visit) {
  const auto read = [&](const Expr& expr) {
    forEach(expr, [&](const Expr& e) {
      if (e.op == Op::Variable || e.op == Op::Load) visit(e, false);
    });
  };
  forEach(block, [&](const Stmt& stmt) {
    if (const auto* assign = std::get_if<Assign>(&stmt.node)) {
      read(assign->value);
      std::ranges::for_each(assign->target.operands, read);
      visit(assign->target, true);
    } else if (const auto* loop = std::get_if<For>(&stmt.node)) {
      read(loop->first);
      read(loop->condition);
    } else if (const auto* branch = std::get_if<If>(&stmt.node)) {
      read(branch->condition);
    }
  });
}

void rewriteReads(Block& block, const Rewriter& replace) {
  const auto read = [&](Expr& expr) { expr = rewrite(expr, replace); };
  forEachBlock(block, [&](Block& statements) {
    for (Stmt& stmt : statements) {
      if (auto* assign = std::get_if<Assign>(&stmt.node)) {
        read(assign->value);
        std::ranges::for_each(assign->target.operands, read);
      } else if (auto* loop = std::get_if<For>(&stmt.node)) {
        read(loop->first);
        read(loop->condition);
      } else if (auto* branch = std::get_if<If>(&stmt.node)) {
        read(branch->condition);
      }
    }
  });
}

void rename(Block& block, const std::string& from, const std::string& to) {
  const Rewriter renamed = [&](const Expr& e) -> std::optional<Expr> {
    if (e.op != Op::Load || e.name != from) return std::nullopt;
    return load(to, e.type, {rewrite(e[0], renamed)});
  };
  rewriteReads(block, renamed);
  forEachBlock(block, [&](Block& statements) {
    for (Stmt& stmt : statements) {
      if (auto* assign = std::get_if<Assign>(&stmt.node); assign && assign->target.name == from)
        assign->target.name = to;
      if (auto* loop = std::get_if<For>(&stmt.node); loop && loop->sharing)
        std::ranges::replace(loop->sharing->reductions, from, to);
    }
  });
}

void pruneUnread(Block& block) {
  forEachBlock(block, dropRoundTrips);
  for (std::set<std::string> unread; !(unread = unreadIn(block)).empty();)
    forEachBlock(block, [&](Block& statements) {
      std::erase_if(statements, [&](const Stmt& stmt) { return isIdle(stmt, unread); });
    });
}

}  // namespace lw::triton
