#include "codegen/tile_body.h"

#include <algorithm>
#include <array>
#include <span>

#include "analysis/reductions.h"
#include "analysis/subscripts.h"
#include "codegen/neighbours.h"
#include "codegen/prefetch.h"
#include "codegen/squares.h"
#include "ir/certain.h"

namespace lw {
namespace {

/// `s + (a * b + c * d)` makes two FMAs as `s + a * b + c * d`. Other terms, differences above all,
/// keep their parentheses.
Expr withProductsJoinedInTurn(const Expr& sum) {
  const std::vector<Expr> terms = operandsOfChain(sum, Op::Add);
  const auto isProduct = [](const Expr& term) { return term.op == Op::Multiply; };
  return std::all_of(terms.begin() + 1, terms.end(), isProduct) ? chain(Op::Add, terms) : sum;
}

/// Opens a loop for each point along which no accumulator moves. Returns the points' values there.
Substitution openRolledLoops(const Tile& tile, const Accumulators* accumulators) {
  std::vector<const Item*> points = tile.block.points;
  std::erase_if(points,
                [&](auto* point) { return accumulators && accumulators->moveAlong(*point); });
  return tile.openLoopsOver(points);
}

/// A pack holds zeros outside its domain.
Update withPadding(Update update) {
  update.value = make(Op::Select,
                      {chain(Op::And, update.conditions), update.value, zeroOf(update.value.type)});
  update.conditions.clear();
  return update;
}

Update updateOf(const Tile& tile, const Action& action, const Constraints& conditions,
                const Substitution& points, const Expr* held) {
  Update update{testsOf(substitute(conditions, points)), tile.placed(action.target, points),
                tile.placed(action.value, points), action.reduction.has_value()};
  if (!conditions.empty() && tile.program.storage.at(action.target.name).isPack)
    return withPadding(std::move(update));
  if (action.guard) update.conditions.push_back(tile.placed(*action.guard, points));
  if (!held) return update;
  for (Expr& condition : update.conditions) condition = replaced(condition, update.target, *held);
  update.value = replaced(update.value, update.target, *held);
  update.target = *held;
  if (action.reduction == Op::Add) update.value = withProductsJoinedInTurn(update.value);
  return update;
}

std::vector<Update> updatesOf(const Tile& tile, const Conditions& conditions,
                              const Accumulators* accumulators, const Substitution& rolled) {
  std::vector<Update> updates;
  for (const size_t copy : tile.copiesWithin(rolled)) {
    Substitution points = rolled;
    points.insert(tile.copies[copy].begin(), tile.copies[copy].end());
    for (size_t a = 0; a < conditions.size(); ++a) {
      const Action& action = *tile.block.actions[a];
      if (conditions[a])
        updates.push_back(
            updateOf(tile, action, *conditions[a], points,
                     accumulators ? accumulators->registerOf(action, copy) : nullptr));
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

bool liesInside(const Expr& element, const Tile& tile) {
  if (isIndirect(element)) return false;
  const Storage& storage = tile.program.storage.at(element.name);
  Affine offset;
  for (size_t d = 0; d < element.operands.size(); ++d)
    offset += element[d].index * tile.text.layouts.at(element.name).strides[d].constant;
  return std::ranges::all_of(std::array{0, tile.vector.lanes() - 1}, [&](int lane) {
    const Affine place = offset.substitute({{kLane, lane}});
    return place.isConstant() && place.constant >= 0 && place.constant < storage.size.constant;
  });
}

/// The thread's own arrays that no point of the tile can reach outside of.
std::set<std::string> roomyLocalsOf(const Tile& tile) {
  std::set<std::string> locals = tile.locals;
  for (const auto& [name, storage] : tile.program.storage)
    if (storage.place == Storage::Place::Stack && storage.perThread) locals.insert(name);
  const auto check = [&](const Expr& e) {
    for (size_t copy = 0; e.op == Op::Load && locals.contains(e.name) && copy < tile.copies.size();
         ++copy)
      if (!liesInside(tile.inCopy(e, copy), tile)) locals.erase(e.name);
  };
  for (const Action* action : tile.block.actions) {
    forEach(action->target, check);
    forEach(action->value, check);
    if (action->guard) forEach(*action->guard, check);
  }
  return locals;
}

Harmless harmlessIn(const std::vector<Update>& updates, std::set<std::string> arrays) {
  Harmless harmless{.arrays = std::move(arrays)};
  const auto addLoad = [&](const Expr& e) {
    if (e.op == Op::Load && !isIndirect(e)) harmless.loads.push_back(e);
  };
  for (const auto& [conditions, target, value, isReduction] : updates) {
    forEachCertain(conditions.empty() ? value : conditions[0], addLoad);
    if (conditions.empty() && target.op == Op::Load && !isIndirect(target)) {
      harmless.loads.push_back(target);
      harmless.stores.push_back(target);
    }
  }
  return harmless;
}

/// Whether it stores whole vectors to an array of the program's that the tile does not read.
bool mayBypassCaches(const Update& update, const Tile& tile) {
  const Expr& target = update.target;
  return update.conditions.empty() && target.op == Op::Load && !isIndirect(target) &&
         tile.program.storage.at(target.name).place == Storage::Place::Argument &&
         tile.vector.isContiguous(target) && !tile.block.reads(target.name);
}

bool changesOwnConditions(const Update& update, const Program& program) {
  const Expr& target = update.target;
  const bool hasTwin = target.op == Op::Load && !program.storage.at(target.name).isExclusive;
  return std::ranges::any_of(update.conditions, [&](const Expr& condition) {
    return anyOf(condition, [&](const Expr& e) {
      return e.name == target.name || (hasTwin && e.op == Op::Load);
    });
  });
}

}  // namespace

void writeTileBody(Tile& tile, const Conditions& conditions, const Accumulators* accumulators,
                   bool rolled) {
  for (const std::string& name : tile.locals) {
    const Storage& storage = tile.program.storage.at(name);
    tile.code.line("{} {}[{}] = {{0}};", cName(storage.element), name, storage.size.constant);
  }
  const Substitution loops = rolled ? openRolledLoops(tile, accumulators) : Substitution();
  std::vector<Update> updates = updatesOf(tile, conditions, accumulators, loops);
  if (accumulators && conditions.size() == 1 && !accumulators->isEmpty() &&
      accumulators->areReductions())
    groupByConditions(updates);
  const bool streams = !rolled && tile.vector.lanes() > 1 && tile.block.points.back()->streaming;
  if (streams) prefetchStreams(tile);
  const std::vector<Square> squares = holdSquares(tile, updates);
  tile.vector.restart(harmlessIn(updates, roomyLocalsOf(tile)));
  for (const Square& square : squares) loadSquare(tile, square);
  Neighbours neighbours(tile, updates);
  for (auto first = updates.begin(); first != updates.end();) {
    auto end = first + 1;
    while (end != updates.end() && end->conditions == first->conditions &&
           !changesOwnConditions(end[-1], tile.program))
      ++end;
    tile.vector.where(first->conditions, [&] {
      for (const Update& update : std::span(first, end)) {
        const Expr value = neighbours.inRegisters(update.value);
        if (streams && mayBypassCaches(update, tile))
          tile.vector.assignPastCaches(update.target, value);
        else
          tile.vector.assign(update.target, value, update.isReduction);
      }
    });
    first = end;
  }
  for (const Square& square : squares) storeSquare(tile, square);
  tile.code.close(loops.size());
}

}  // namespace lw
