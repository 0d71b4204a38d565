#include "analysis/privatise.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>
#include <span>
#include <utility>

#include "ir/walk.h"

namespace lw {
namespace {

bool reads(const Expr& expr, const std::string& name) {
  return anyOf(expr, [&](const Expr& e) { return e.op == Op::Variable && e.name == name; });
}

/// Unlike ownExprs(), it leaves out a loop's counter.
std::vector<Expr*> exprsOf(Stmt& stmt) {
  if (auto* assign = std::get_if<Assign>(&stmt.node)) return {&assign->target, &assign->value};
  if (auto* loop = std::get_if<For>(&stmt.node)) return {&loop->first, &loop->condition};
  if (auto* branch = std::get_if<If>(&stmt.node)) return {&branch->condition};
  return {};
}

template <class Test>
bool anyStmt(Stretch stretch, const Test& test) {
  return std::ranges::any_of(stretch, [&](Stmt& stmt) {
    return test(stmt) ||
           std::ranges::any_of(innerBlocks(stmt), [&](Block* b) { return anyStmt(*b, test); });
  });
}

bool mentions(Stretch stretch, const std::string& name) {
  return anyStmt(stretch, [&](Stmt& stmt) {
    return std::ranges::any_of(exprsOf(stmt), [&](Expr* e) { return reads(*e, name); });
  });
}

bool isCounter(Stretch stretch, const std::string& name) {
  return anyStmt(stretch, [&](Stmt& stmt) {
    const auto* loop = std::get_if<For>(&stmt.node);
    return loop && loop->counter.name == name;
  });
}

bool isWrittenUnderCondition(Stretch stretch, const std::string& name) {
  return anyStmt(stretch, [&](Stmt& stmt) {
    const auto* branch = std::get_if<If>(&stmt.node);
    return branch && (assigns(branch->then, name) || assigns(branch->otherwise, name));
  });
}

void rename(Expr& expr, const std::string& from, const std::string& to) {
  if (expr.op != Op::Call && expr.name == from) expr.name = to;
  for (Expr& operand : expr.operands) rename(operand, from, to);
}

void rename(Stretch stretch, const std::string& from, const std::string& to) {
  anyStmt(stretch, [&](Stmt& stmt) {
    for (Expr* expr : exprsOf(stmt)) rename(*expr, from, to);
    return false;
  });
}

/// Whether the value that the scalar has before `stretch` may be read.
bool isLiveBefore(Stretch stretch, const std::string& name, bool liveAfter) {
  bool live = liveAfter;
  for (Stmt& stmt : std::views::reverse(stretch)) {
    if (auto* assign = std::get_if<Assign>(&stmt.node)) {
      const bool kills = assign->target.op == Op::Variable && assign->target.name == name;
      live = reads(assign->value, name) || (!kills && (live || reads(assign->target, name)));
    } else if (auto* loop = std::get_if<For>(&stmt.node)) {
      live = live || reads(loop->first, name) || reads(loop->condition, name) ||
             isLiveBefore(loop->body, name, false);
    } else if (auto* branch = std::get_if<If>(&stmt.node)) {
      live = reads(branch->condition, name) || isLiveBefore(branch->then, name, live) ||
             isLiveBefore(branch->otherwise, name, live);
    }
  }
  return live;
}

class Privatiser {
 public:
  explicit Privatiser(const Region& region) : region_(region), result_{region.body, {}} {}

  Privatised run() && {
    Block& body = result_.body;
    for (const Array& array : region_.arrays) taken_.insert(array.name);
    forEach(body, [&](const Stmt& stmt) {
      if (const auto* loop = std::get_if<For>(&stmt.node)) taken_.insert(loop->counter.name);
      if (const auto* local = std::get_if<Declare>(&stmt.node)) usersNames_.insert(local->name);
    });
    std::vector<Scalar> candidates;
    for (const Scalar& scalar : region_.scalars) {
      const bool isPrivate = scalar.written && !isCounter(body, scalar.name) &&
                             !isLiveBefore(body, scalar.name, false) &&
                             !(scalar.liveOut && isWrittenUnderCondition(body, scalar.name));
      if (isPrivate) candidates.push_back(scalar);
      if (!isPrivate || scalar.liveOut) taken_.insert(scalar.name);
      usersNames_.insert(scalar.name);
    }
    splitLocals(body);
    for (const Scalar& scalar : candidates) split(body, 0, scalar);
    return std::move(result_);
  }

 private:
  void splitLocals(Block& block, bool isShared = false) {
    for (size_t i = block.size(); i-- > 0;) {
      const auto* loop = std::get_if<For>(&block[i].node);
      for (Block* inner : innerBlocks(block[i])) splitLocals(*inner, loop && loop->sharing);
      auto* declare = std::get_if<Declare>(&block[i].node);
      if (!declare) continue;
      if (!declare->extents.empty()) {
        renameArray(*declare, Stretch(block).subspan(i + 1));
        continue;
      }
      const Scalar local{declare->name, declare->type};
      block.erase(block.begin() + i);
      const Stretch rest = Stretch(block).subspan(i);
      if (isCounter(rest, local.name)) continue;
      if (!isLiveBefore(rest, local.name, false)) {
        split(block, i, local);
        continue;
      }
      enclose(block, i, block.size(), local);
      if (isShared) result_.persistent.insert(std::get<Declare>(block[i].node).name);
    }
  }

  void renameArray(Declare& array, Stretch scope) {
    const std::string name = freshName(array.name);
    rename(scope, std::exchange(array.name, name), name);
  }

  /// The scalar is dead before block[begin] and after the block.
  void split(Block& block, size_t begin, const Scalar& scalar) {
    while (begin < block.size()) {
      size_t end = begin + 1;
      if (mentions(Stretch(block).subspan(begin, 1), scalar.name)) {
        while (isLiveBefore(Stretch(block).subspan(end), scalar.name, false)) ++end;
        const std::vector<Block*> inner = innerBlocks(block[begin]);
        if (end > begin + 1 || inner.empty())
          end = enclose(block, begin, end, scalar);
        else
          for (Block* body : inner) split(*body, 0, scalar);
      }
      begin = end;
    }
  }

  /// Gives block[begin, end) a variable of its own, and returns where that stretch now ends.
  size_t enclose(Block& block, size_t begin, size_t end, const Scalar& scalar) {
    const std::string name = freshName(scalar.name);
    const int line = block[begin].line;
    rename(Stretch(block).subspan(begin, end - begin), scalar.name, name);
    if (scalar.liveOut) {
      const Assign copy{variable(scalar.name, scalar.type), variable(name, scalar.type)};
      block.insert(block.begin() + end++, {copy, line});
      result_.copiedOut.insert(scalar.name);
    }
    block.insert(block.begin() + begin, {Declare{name, scalar.type}, line});
    return end + 1;
  }

  std::string freshName(const std::string& base) {
    std::string name = base;
    for (int n = 2; taken_.contains(name) || (name != base && usersNames_.contains(name)); ++n)
      name = fmt::format("{}_{}", base, n);
    taken_.insert(name);
    return name;
  }

  const Region& region_;
  Privatised result_;
  std::set<std::string> taken_, usersNames_;
};

}  // namespace

Privatised privatise(const Region& region) { return Privatiser(region).run(); }

bool assigns(const Block& block, const std::string& name) {
  bool found = false;
  forEach(block, [&](const Stmt& stmt) {
    const auto* assign = std::get_if<Assign>(&stmt.node);
    found = found || (assign && assign->target.op == Op::Variable && assign->target.name == name);
  });
  return found;
}

}  // namespace lw
