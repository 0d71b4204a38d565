#include "codegen/tile_body.h"

#include <algorithm>
#include <array>
#include <span>

#include "analysis/reductions.h"
#include "ir/certain.h"

namespace lw {
namespace {

constexpr int64_t kLargestLocalArray = 4096;

/// One copy of an action.
struct Update {
  std::vector<Expr> conditions;
  Expr target, value;
  bool isReduction = false;
};

/// `s + (a * b + c * d)` makes two FMAs as `s + a * b + c * d`. Other terms, differences above all,
/// keep their parentheses.
Expr withProductsJoinedInTurn(const Expr& sum) {
  const std::vector<Expr> terms = operandsOfChain(sum, Op::Add);
  const auto isProduct = [](const Expr& term) { return term.op == Op::Multiply; };
  return std::all_of(terms.begin() + 1, terms.end(), isProduct) ? chain(Op::Add, terms) : sum;
}

std::vector<Update> updatesOf(const Tile& tile, const Conditions& conditions,
                              const Accumulators* accumulators) {
  std::vector<Update> updates;
  for (size_t copy = 0; copy < tile.copies.size(); ++copy) {
    for (size_t a = 0; a < conditions.size(); ++a) {
      if (!conditions[a]) continue;
      const Action& action = *tile.block.actions[a];
      Update update{{},
                    tile.inCopy(action.target, copy),
                    tile.inCopy(action.value, copy),
                    action.reduction.has_value()};
      for (const Affine& constraint : substitute(*conditions[a], tile.copies[copy]))
        update.conditions.push_back(make(Op::GreaterEqual, {indexOf(constraint), indexOf(0)}));
      if (action.guard) update.conditions.push_back(tile.inCopy(*action.guard, copy));
      if (const Expr* held = accumulators ? accumulators->registerOf(action, copy) : nullptr) {
        for (Expr& condition : update.conditions)
          condition = replaced(condition, update.target, *held);
        update.value = replaced(update.value, update.target, *held);
        update.target = *held;
        if (action.reduction == Op::Add) update.value = withProductsJoinedInTurn(update.value);
      }
      updates.push_back(std::move(update));
    }
  }
  return updates;
}

/// The terms of a reduction may come in any order, so those with one condition come together.
void groupByConditions(std::vector<Update>& updates) {
  for (auto first = updates.begin(); first != updates.end();) {
    const std::vector<Expr> conditions = first->conditions;
    first = std::stable_partition(first, updates.end(),
                                  [&](const Update& u) { return u.conditions == conditions; });
  }
}

/// The temporaries that live within one tile. Declared there, they need never reach memory.
std::set<std::string> localsOf(const Tile& tile) {
  std::set<std::string> names;
  if (tile.block.carriers.empty()) return names;
  for (const Action* action : tile.block.actions) {
    const Storage& storage = tile.program.storage.at(action->target.name);
    if (storage.livesIn == tile.block.carriers.back().loop->variable && storage.size.isConstant() &&
        storage.size.constant <= kLargestLocalArray && !action->accumulatesFrom)
      names.insert(action->target.name);
  }
  return names;
}

bool liesInside(const Expr& element, const Tile& tile) {
  if (!hasAffineSubscripts(element)) return false;
  const Storage& storage = tile.program.storage.at(element.name);
  Affine offset;
  for (size_t d = 0; d < element.operands.size(); ++d)
    offset += element[d].index * storage.layout.strides[d].constant;
  return std::ranges::all_of(std::array{0, tile.vector.lanes() - 1}, [&](int lane) {
    const Affine place = offset.substitute({{kLane, lane}});
    return place.isConstant() && place.constant >= 0 && place.constant < storage.size.constant;
  });
}

Harmless harmlessIn(const std::vector<Update>& updates, const std::set<std::string>& locals,
                    const Tile& tile) {
  Harmless harmless;
  const auto addLoad = [&](const Expr& e) {
    if (e.op == Op::Load && hasAffineSubscripts(e)) harmless.loads.push_back(e);
  };
  const auto addIfLocal = [&](const Expr& e) {
    if (e.op != Op::Load || !locals.contains(e.name) || !liesInside(e, tile)) return;
    harmless.loads.push_back(e);
    harmless.stores.push_back(e);
  };
  for (const auto& [conditions, target, value, isReduction] : updates) {
    forEachCertain(conditions.empty() ? value : conditions[0], addLoad);
    if (conditions.empty() && target.op == Op::Load && hasAffineSubscripts(target)) {
      harmless.loads.push_back(target);
      harmless.stores.push_back(target);
    }
    for (const Expr& condition : conditions) forEach(condition, addIfLocal);
    forEach(target, addIfLocal);
    forEach(value, addIfLocal);
  }
  return harmless;
}

bool changesOwnConditions(const Update& update) {
  return std::ranges::any_of(update.conditions, [&](const Expr& condition) {
    return anyOf(condition, [&](const Expr& e) { return e.name == update.target.name; });
  });
}

}  // namespace

void writeTileBody(Tile& tile, const Conditions& conditions, const Accumulators* accumulators) {
  std::vector<Update> updates = updatesOf(tile, conditions, accumulators);
  if (accumulators && conditions.size() == 1 && !accumulators->isEmpty() &&
      accumulators->areReductions())
    groupByConditions(updates);
  const std::set<std::string> locals = localsOf(tile);
  for (const std::string& name : locals) {
    const Storage& storage = tile.program.storage.at(name);
    tile.code.line("{} {}[{}] = {{0}};", cName(storage.element), name, storage.size.constant);
  }
  tile.vector.restart(harmlessIn(updates, locals, tile));
  for (auto first = updates.begin(); first != updates.end();) {
    auto end = first + 1;
    while (end != updates.end() && end->conditions == first->conditions &&
           !changesOwnConditions(end[-1]))
      ++end;
    tile.vector.where(first->conditions, [&] {
      for (const Update& update : std::span(first, end))
        tile.vector.assign(update.target, update.value, update.isReduction);
    });
    first = end;
  }
}

}  // namespace lw
