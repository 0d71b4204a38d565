#include "codegen/tile.h"

#include <algorithm>

namespace lw {
namespace {

constexpr int64_t kLargestLocalArray = 4096;
constexpr int kNarrowestWithMasks = 32;  // Bytes.

int lanesOf(const TileBlock& block, const Target& target) {
  if (block.points.empty() || block.points.back()->mapping != Mapping::Vector) return 1;
  int widest = 1;
  for (const Action* action : block.actions) widest = std::max(widest, widestBytes(action->value));
  const int64_t length = block.points.back()->length;
  return std::min<int64_t>(length & -length, target.vectorBytes / widest);
}

bool livesInOneTile(const Action& action, const Storage& storage, const TileBlock& block) {
  return !block.carriers.empty() && storage.livesIn == block.carriers.back().loop->variable &&
         storage.size.isConstant() && storage.size.constant <= kLargestLocalArray &&
         !action.accumulatesFrom;
}

/// The dimension in which `element` moves along the point becomes the innermost.
Layout contiguousAlong(const Item& point, const Expr& element, const Storage& storage) {
  const auto moves = [&](const Expr& subscript) { return subscript.index.uses(point.variable); };
  const size_t moving = std::ranges::find_if(element.operands, moves) - element.operands.begin();
  Layout layout = storage.layout;
  std::vector<Affine>& strides = layout.strides;
  if (moving == strides.size()) return layout;
  const int64_t extent =
      (moving == 0 ? storage.size : strides[moving - 1]).constant / strides[moving].constant;
  strides[moving] = 1;
  for (size_t d = moving + 1; d < strides.size(); ++d) strides[d] = strides[d] * extent;
  return layout;
}

/// After `t = c ? i - 1 : i + 1`, whatever happens to `c`, `t` is `t == i - 1 ? i - 1 : i + 1`.
std::optional<Expr> choiceHeldIn(const Expr& element, const TileBlock& block) {
  std::vector<Expr> values;
  for (const Action* action : block.actions) {
    if (action->target.name != element.name) continue;
    if (action->target != element) return std::nullopt;
    const Expr& value = action->value;
    if (value.op == Op::Select && hasLoad(value[0]))
      values.insert(values.end(), {value[1], value[2]});
    else
      values.push_back(value);
  }
  const auto isFormula = [](const Expr& value) { return !hasLoad(value) && !mayTrap(value); };
  const auto movesAlong = [&](const Item* point) { return usesIndex(element, point->variable); };
  if (isFloat(element.type) || isIndirect(element) || values.size() != 2 ||
      !std::ranges::all_of(values, isFormula) || !std::ranges::all_of(block.points, movesAlong))
    return std::nullopt;
  return make(Op::Select, {make(Op::Equal, {element, values[0]}), values[0], values[1]});
}

}  // namespace

Tile::Tile(const TileBlock& block, const Program& program, const Target& target,
           const PlainLoops& plain)
    : block(block),
      program(program),
      plain(plain),
      code(plain.code),
      text(plain.text),
      vector(code, text, program, lanesOf(block, target), target.vectorBytes),
      hasMasks(target.vectorBytes >= kNarrowestWithMasks && vector.lanes() > 1) {
  // The copies of a body then differ only by constants, which halves the time to compile them.
  text.nameOffset = [this](const std::string& offset) { return code.nameFor(offset); };
  for (const Item* point : block.points) {
    const int step = stepAlong(*point);
    std::vector<Substitution> more;
    for (Substitution copy : copies) {
      for (int64_t offset = 0; offset < point->length; offset += step) {
        copy[point->variable] = point->origin + offset + (step > 1 ? Affine::of(kLane) : 0);
        more.push_back(copy);
      }
    }
    copies = std::move(more);
  }
  for (const Action* action : block.actions) {
    const Expr& target = action->target;
    const Storage& storage = program.storage.at(target.name);
    if (block.points.empty() || !livesInOneTile(*action, storage, block) ||
        !locals.insert(target.name).second)
      continue;
    text.layouts[target.name] = contiguousAlong(*block.points.back(), target, storage);
    if (const std::optional<Expr> choice = choiceHeldIn(target, block))
      choices.emplace_back(target, *choice);
  }
}

Expr Tile::placed(const Expr& expr, const Substitution& points) const {
  const auto withChoices = [&](const Expr& e) -> std::optional<Expr> {
    if (e.op != Op::Indirect) return std::nullopt;
    Expr subscript = e;
    for (const auto& [element, choice] : choices) subscript = replaced(subscript, element, choice);
    return subscript;
  };
  Expr result = rewrite(withoutBounds(expr), withChoices);
  for (const auto& [load, standIn] : block.standIns) result = replaced(result, load, standIn);
  return substitute(result, points);
}

Substitution Tile::openLoopsOver(const std::vector<const Item*>& points) const {
  Substitution rolled;
  for (const Item* point : points) {
    const int step = stepAlong(*point);
    if (step == point->length) continue;
    const std::string counter = fmt::format("lw_point{}", rolled.size());
    code.line("LW_PRAGMA(GCC unroll 1)");
    code.open("for (long {0} = 0; {0} < {1}; {0} += {2})", counter, point->length, step);
    rolled[point->variable] = copies[0].at(point->variable) + Affine::of(counter);
  }
  return rolled;
}

std::vector<size_t> Tile::copiesWithin(const Substitution& rolled) const {
  std::vector<size_t> within;
  for (size_t copy = 0; copy < copies.size(); ++copy) {
    const auto isFirstAlong = [&](const auto& point) {
      return copies[copy].at(point.first) == copies[0].at(point.first);
    };
    if (std::ranges::all_of(rolled, isFirstAlong)) within.push_back(copy);
  }
  return within;
}

std::vector<Expr> testsOf(const Constraints& constraints) {
  std::vector<Expr> tests;
  for (const Affine& constraint : constraints)
    tests.push_back(make(Op::GreaterEqual, {indexOf(constraint), indexOf(0)}));
  return tests;
}

int Tile::stepAlong(const Item& point) const {
  return point.mapping == Mapping::Vector ? vector.lanes() : 1;
}

}  // namespace lw
