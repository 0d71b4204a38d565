#include "codegen/accumulators.h"

#include <algorithm>
#include <span>

#include "analysis/reductions.h"
#include "analysis/subscripts.h"

namespace lw {
namespace {

/// Where the results of a tile wait while those inside the domain are picked out.
const std::string kScratch = "lw_tile";

/// Joins neighbours first, so that few operations wait for one another.
Expr pairwise(const Expr& update, std::span<const Expr> terms) {
  if (terms.size() == 1) return terms[0];
  const size_t half = terms.size() / 2;
  return combine(update, pairwise(update, terms.first(half)),
                 pairwise(update, terms.subspan(half)));
}

Expr combined(const Action& action, const Expr& old, const Expr& result) {
  return action.reduction ? combine(action.value, old, result) : result;
}

Expr bitsOf(const Expr& value) {
  const Shape shape{value.type};
  return isFloat(value.type) ? call(shape.helper("bits"), shape.mask().type, {value}) : value;
}

}  // namespace

Accumulators::Accumulators(Tile& tile) : tile_(tile) {
  for (const Action* action : tile.block.actions)
    if (action->accumulatesFrom) addRegisters(*action);
}

bool Accumulators::areReductions() const {
  return std::ranges::all_of(accumulators_,
                             [](auto& a) { return a.action->reduction.has_value(); });
}

bool Accumulators::moveAlong(const Item& point) const {
  return std::ranges::any_of(accumulators_,
                             [&](auto& a) { return usesIndex(a.action->target, point.variable); });
}

const Expr* Accumulators::registerOf(const Action& action, size_t copy) const {
  return registers_.contains(&action) ? &registers_.at(&action)[copy] : nullptr;
}

void Accumulators::addRegisters(const Action& action) {
  const bool isVector = tile_.vector.lanes() > 1;
  std::map<std::pair<size_t, Affine>, Expr> byPlace;
  for (size_t copy = 0; copy < tile_.copies.size(); ++copy) {
    const Expr element = tile_.inCopy(action.target, copy);
    const size_t number =
        std::ranges::find(accumulators_, element, &Accumulator::element) - accumulators_.begin();
    if (number == accumulators_.size()) accumulators_.push_back({&action, copy, element});
    const Affine chunk = isVector ? tile_.copies[copy].at(tile_.block.points.back()->variable) : 0;
    const std::string name = fmt::format("lw_acc{}", registerCount_);
    const auto [found, isNew] =
        byPlace.try_emplace({number, chunk}, isVector ? vectorRegister(name, element.type)
                                                      : variable(name, element.type));
    if (isNew) {
      ++registerCount_;
      accumulators_[number].registers.push_back(found->second);
    }
    registers_[&action].push_back(found->second);
  }
}

void Accumulators::load(const Constraints& context, bool allRun) {
  const TileBlock& block = tile_.block;
  VectorText& vector = tile_.vector;
  vector.restart();
  for (const auto& [action, copy, element, registers] : accumulators_) {
    for (const Expr& held : registers)
      vector.declare(held,
                     action->reduction ? std::optional(identityOf(action->value)) : std::nullopt);
    if (allRun && action->reduction && varies(element) && isWorthPrefetching(element))
      tile_.code.line("__builtin_prefetch(&{}, 1);", tile_.text(inLane(element, 0)));
  }
  const auto loadFrom = [&](const auto& place) {
    vector.restart();
    for (const Accumulator& accumulator : accumulators_)
      if (!accumulator.action->reduction)
        vector.assign(accumulator.registers[0], place(accumulator));
  };
  if (block.edge.empty()) return loadFrom([](const Accumulator& a) { return a.element; });
  const Action& action = *block.actions[0];
  if (action.reduction) return;
  tile_.plain.openGuard(block.atWorstPoint(block.edge, context));
  loadFrom([](const Accumulator& a) { return a.element; });
  tile_.code.otherwise();
  const Scratch scratch = declareScratch(" = {0}");
  tile_.plain.write(
      nestOver(scratch.points,
               {.domain = block.edge, .target = scratch.element, .value = action.target}),
      context);
  loadFrom([&](const Accumulator& a) { return tile_.inCopy(scratch.element, a.copy); });
  tile_.code.close();
}

/// The pointer to a row past the edge may not be read.
bool Accumulators::isWorthPrefetching(const Expr& element) const {
  const int64_t bytes = bytesOf(element.type);
  const int64_t offset = element.operands.back().index.constant * bytes;
  return !isIndirect(element) && !tile_.program.storage.at(element.name).layout.rowPointers &&
         tile_.vector.isContiguous(element) && offset % kCacheLine < tile_.vector.lanes() * bytes;
}

void Accumulators::store(const Constraints& context, bool allRun) {
  const TileBlock& block = tile_.block;
  VectorText& vector = tile_.vector;
  vector.restart();
  const size_t braces = tile_.plain.openGuard(block.atWorstPoint(block.edge, context));
  for (const Accumulator& accumulator : accumulators_) {
    const Action& action = *accumulator.action;
    if (action.reduction && (action.guard || !allRun))
      storeWhereChanged(accumulator);
    else
      vector.assign(accumulator.element,
                    combined(action, accumulator.element, resultOf(accumulator)));
  }
  if (braces == 0) return;
  tile_.code.otherwise();
  vector.restart();
  const Scratch scratch = declareScratch("");
  for (const Accumulator& accumulator : accumulators_)
    vector.assign(tile_.inCopy(scratch.element, accumulator.copy), resultOf(accumulator));
  storeInsideEdge(scratch, context);
  tile_.code.close();
}

void Accumulators::storeInsideEdge(const Scratch& scratch, const Constraints& context) {
  const TileBlock& block = tile_.block;
  const Action& action = *block.actions[0];
  const Expr value = combined(action, action.target, scratch.element);
  const Expr& first = accumulators_[0].element;
  if (!tile_.hasMasks || scratch.points != block.points || !tile_.vector.isContiguous(first))
    return tile_.plain.write(
        nestOver(scratch.points, {.domain = block.edge, .target = action.target, .value = value}),
        context);
  const Substitution rows = tile_.openLoopsOver({block.points.begin(), block.points.end() - 1});
  tile_.vector.restart();
  for (const size_t copy : tile_.copiesWithin(rows)) {
    Substitution points = rows;
    points.insert(tile_.copies[copy].begin(), tile_.copies[copy].end());
    tile_.vector.where(testsOf(substitute(block.edge, points)), [&] {
      tile_.vector.assign(tile_.placed(action.target, points), tile_.placed(value, points));
    });
  }
  tile_.code.close(rows.size());
}

/// An element whose terms come to the identity may be one that the program never touches.
void Accumulators::storeWhereChanged(const Accumulator& accumulator) {
  const Action& action = *accumulator.action;
  const Expr result = resultOf(accumulator);
  tile_.vector.where({make(Op::NotEqual, {bitsOf(result), bitsOf(identityOf(action.value))})}, [&] {
    tile_.vector.assign(accumulator.element, combined(action, accumulator.element, result));
  });
}

Expr Accumulators::resultOf(const Accumulator& accumulator) {
  const Expr& held = accumulator.registers[0];
  if (!varies(held) || varies(accumulator.element)) return held;
  const Expr& update = accumulator.action->value;
  if (accumulator.registers.size() > 1)
    tile_.vector.assign(held, pairwise(update, accumulator.registers));
  return tile_.vector.fold(held,
                           [&](const Expr& a, const Expr& b) { return combine(update, a, b); });
}

Accumulators::Scratch Accumulators::declareScratch(std::string_view initialiser) {
  const Expr& target = tile_.block.actions[0]->target;
  Scratch scratch;
  Affine offset;
  int64_t size = 1;
  for (const Item* point : tile_.block.points) {
    if (!usesIndex(target, point->variable)) continue;
    scratch.points.push_back(point);
    offset = offset * point->length + Affine::of(point->variable) - point->origin;
    size *= point->length;
  }
  scratch.element = lw::load(kScratch, target.type, {indexOf(offset)});
  tile_.code.line("{} {}[{}]{};", cName(target.type), kScratch, size, initialiser);
  return scratch;
}

}  // namespace lw
