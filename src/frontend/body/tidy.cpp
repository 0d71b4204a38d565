#include "frontend/body/tidy.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <ranges>

#include "frontend/body/counters.h"
#include "frontend/body/emitter.h"
#include "frontend/body/simplify.h"
#include "frontend/body/steps.h"
#include "ir/uses.h"

namespace lw {
namespace {

using Names = std::set<std::string>;

constexpr int kLargestCopiedValue = 60;

/// Adds what the statements read, if they are of any use given that `needed` is.
bool addNeeded(Block& block, const Names& alsoUnwanted, Names& needed) {
  bool isUseful = false;
  for (Stmt& stmt : std::views::reverse(block)) {
    const auto isWanted = [&](const std::string& name) {
      return needed.contains(name) || !(Emitter::isIncidental(name) || alsoUnwanted.contains(name));
    };
    const auto* assign = std::get_if<Assign>(&stmt.node);
    bool matters =
        assign ? isWanted(assign->target.name)
               : std::holds_alternative<For>(stmt.node) || std::holds_alternative<Fail>(stmt.node);
    for (Block* inner : innerBlocks(stmt)) matters |= addNeeded(*inner, alsoUnwanted, needed);
    for (const Expr* expr : ownExprs(stmt)) matters |= anyOf(*expr, setsErrno);
    if (!matters) continue;
    isUseful = true;
    for (const Expr* expr : ownExprs(stmt)) addNames(*expr, needed);
  }
  return isUseful;
}

void keepOnly(Block& block, const Names& needed) {
  for (Stmt& stmt : block) {
    for (Block* inner : innerBlocks(stmt)) keepOnly(*inner, needed);
    auto* branch = std::get_if<If>(&stmt.node);
    if (branch && branch->then.empty() && !branch->otherwise.empty())
      *branch = {make(Op::Not, {branch->condition}), std::move(branch->otherwise)};
  }
  std::erase_if(block, [&](const Stmt& stmt) {
    if (const auto* declare = std::get_if<Declare>(&stmt.node))
      return !needed.contains(declare->name);
    if (const auto* assign = std::get_if<Assign>(&stmt.node))
      return !needed.contains(assign->target.name);
    const auto* branch = std::get_if<If>(&stmt.node);
    return branch && branch->then.empty() && !anyOf(branch->condition, setsErrno);
  });
}

/// Replaces an incidental variable that is set once, to a cheap value that stays the same.
class CopyPropagation {
 public:
  explicit CopyPropagation(Block& body) {
    forEachStmt(body, [&](const Stmt& stmt) {
      if (const auto* assign = std::get_if<Assign>(&stmt.node)) ++stores_[assign->target.name];
      if (const auto* loop = std::get_if<For>(&stmt.node)) stores_[loop->counter.name] += 2;
    });
  }

  void propagate(Block& block) {
    for (size_t i = 0; i < block.size(); ++i) {
      for (Block* inner : innerBlocks(block[i])) propagate(*inner);
      const auto* assign = std::get_if<Assign>(&block[i].node);
      if (assign && isCopy(*assign)) substitute(*assign, Stretch(block).subspan(i + 1));
    }
  }

 private:
  bool isCopy(const Assign& assign) const {
    const auto& [target, value] = assign;
    if (target.op != Op::Variable || !Emitter::isIncidental(target.name) ||
        stores_.at(target.name) != 1 || contains(value, target))
      return false;
    int size = 0;
    return value.op == Op::Constant || value.op == Op::Variable ||
           !anyOf(value, [&](const Expr& e) {
             return ++size > kLargestCopiedValue || isFloat(e.type) || isLoad(e);
           });
  }

  static void substitute(const Assign& copy, Stretch rest) {
    for (Stmt& stmt : rest) {
      const bool changesValue = usesAny(copy.value, namesStored({&stmt, 1}));
      if (changesValue && !std::holds_alternative<Assign>(stmt.node)) return;
      forEachExpr({&stmt, 1}, [&](Expr& expr) {
        if (contains(expr, copy.target)) expr = simplify(replaced(expr, copy.target, copy.value));
      });
      if (changesValue) return;
    }
  }

  std::map<std::string, int> stores_;
};

void propagateCopies(Block& body, const Names& alsoUnwanted = {}) {
  CopyPropagation(body).propagate(body);
  removeUnread(body, alsoUnwanted);
}

/// Removes the stores to an incidental variable that nothing reads before its block ends.
void removeLastStores(Block& block) {
  Names mentioned, declared;
  for (Stmt& stmt : block)
    if (const auto* declare = std::get_if<Declare>(&stmt.node)) declared.insert(declare->name);
  for (size_t i = block.size(); i-- > 0;) {
    for (Block* inner : innerBlocks(block[i])) removeLastStores(*inner);
    const auto* assign = std::get_if<Assign>(&block[i].node);
    const std::string name = assign ? assign->target.name : "";
    if (declared.contains(name) && Emitter::isIncidental(name) && !mentioned.contains(name) &&
        !anyOf(assign->value, setsErrno))
      block.erase(positionIn(block, i));
    else
      forEachExpr({&block[i], 1}, [&](const Expr& expr) { addNames(expr, mentioned); });
  }
}

/// What OpenMP asserts of a loop must hold for the variables that lowering adds, and its directives
/// are matched with the loops by their order.
void checkSharedLoops(Block& body) {
  int line = 0;
  forEachStmt(body, [&](Stmt& stmt) {
    auto* loop = std::get_if<For>(&stmt.node);
    if (!loop || !loop->sharing) return;
    if (Emitter::countsTurns(*loop))
      throw Refusal(stmt.line, "a loop under OpenMP does not step its counter by a constant",
                    "count the iterations from 0 in steps of 1, and compute the value from that");
    if (stmt.line < std::exchange(line, stmt.line))
      throw Refusal(stmt.line, "a jump leads past a loop under OpenMP",
                    "put the loop under an `if` in place of the jump");
    const Names own = namesDeclared(loop->body);
    forEachStmt(loop->body, [&](const Stmt& inner) {
      const auto* assign = std::get_if<Assign>(&inner.node);
      const auto* counted = std::get_if<For>(&inner.node);
      if (!assign && (!counted || counted->declares)) return;
      const Expr& stored = assign ? assign->target : counted->counter;
      if (stored.op == Op::Variable && Emitter::isIncidental(stored.name) &&
          !own.contains(stored.name))
        throw Refusal(inner.line,
                      "a loop under OpenMP changes a pointer or a struct that is not private",
                      "declare that variable in the loop");
    });
  });
}

/// A scalar that the region writes cannot bound a loop or a subscript, but a copy of its first
/// value can. Starts the body with `k = k_start` for each that might need one.
std::vector<Assign> setOnEntry(Region& region, Names& taken) {
  std::vector<Assign> entries;
  for (const Scalar& scalar : region.scalars) {
    if (!scalar.written || isFloat(scalar.type) ||
        firstUse(region.body, scalar.name) != FirstUse::Read)
      continue;
    const std::string start = *taken.insert(firstFreeName(scalar.name + "_start", taken)).first;
    entries.push_back({variable(scalar.name, scalar.type), variable(start, scalar.type)});
    region.body.insert(region.body.begin(), {entries.back(), region.body.front().line});
  }
  return entries;
}

/// Takes back those of these assignments that were of no use, and gives the others their arguments.
void keepEntries(const std::vector<Assign>& entries, const Names& stepped, BoundRegion& bound) {
  Region& region = bound.region;
  for (const auto& [target, start] : entries) {
    const auto isEntry = [&](const Stmt& stmt) {
      const auto* assign = std::get_if<Assign>(&stmt.node);
      return assign && assign->target == target && assign->value == start;
    };
    if (!stepped.contains(target.name) && std::erase_if(region.body, isEntry) > 0) continue;
    const auto slot = std::ranges::find(region.scalars, target.name, &Scalar::name);
    const std::string argument = bound.arguments[slot - region.scalars.begin()];
    bound.arguments.insert(bound.arguments.begin() + std::ssize(region.scalars), argument);
    region.scalars.push_back({start.name, start.type});
  }
}

void nameLocals(Block& block, Names taken, std::map<std::string, std::string>& names) {
  const auto choose = [&](const std::string& name, Names& scope) {
    scope.insert(names[name] = firstFreeName(Emitter::wantedName(name), scope));
  };
  for (Stmt& stmt : block) {
    if (auto* declare = std::get_if<Declare>(&stmt.node)) {
      choose(declare->name, taken);
      declare->name = names.at(declare->name);
    }
    auto* loop = std::get_if<For>(&stmt.node);
    Names inside = innerBlocks(stmt).empty() ? Names() : taken;
    if (loop && loop->declares) choose(loop->counter.name, inside);
    for (Block* inner : innerBlocks(stmt)) nameLocals(*inner, inside, names);
  }
}

void rename(Expr& expr, const std::map<std::string, std::string>& names) {
  if (const auto found = names.find(expr.name); found != names.end()) expr.name = found->second;
  for (Expr& operand : expr.operands) rename(operand, names);
}

}  // namespace

void removeUnread(Block& body, const Names& alsoUnwanted) {
  Names needed;
  for (size_t known = -1; known != needed.size();) {
    known = needed.size();
    addNeeded(body, alsoUnwanted, needed);
  }
  keepOnly(body, needed);
}

void tidy(BoundRegion& bound) {
  Region& region = bound.region;
  Block& body = region.body;
  Names taken;
  for (const Scalar& scalar : region.scalars) taken.insert(scalar.name);
  for (const Array& array : region.arrays) taken.insert(array.name);

  propagateCopies(body);
  const std::vector<Assign> entries = setOnEntry(region, taken);
  Names replaced = findCounters(region);
  keepEntries(entries, replaced, bound);
  for (const Scalar& scalar : region.scalars)
    if (scalar.liveOut) replaced.erase(scalar.name);
  removeLastStores(body);
  propagateCopies(body, replaced);
  checkSharedLoops(body);

  std::map<std::string, std::string> names;
  nameLocals(body, std::move(taken), names);
  forEachExpr(body, [&](Expr& expr) { rename(expr, names); });
}

std::string firstFreeName(std::string wanted, const Names& taken) {
  std::ranges::replace(wanted, '.', '_');
  if (wanted.starts_with("lw_")) wanted.insert(0, "user_");
  std::string name = wanted;
  for (int copy = 2; taken.contains(name); ++copy) name = fmt::format("{}_{}", wanted, copy);
  return name;
}

}  // namespace lw
