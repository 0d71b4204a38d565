#include "codegen/tile.h"

#include <algorithm>

namespace lw {
namespace {

constexpr int64_t kLargestLocalArray = 4096;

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

}  // namespace

Tile::Tile(const TileBlock& block, const Program& program, const Target& target,
           const PlainLoops& plain)
    : block(block),
      program(program),
      plain(plain),
      code(plain.code),
      text(plain.text),
      vector(code, text, program, lanesOf(block, target), target.vectorBytes) {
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
    if (livesInOneTile(*action, storage, block) && locals.insert(target.name).second &&
        !block.points.empty())
      text.layouts[target.name] = contiguousAlong(*block.points.back(), target, storage);
  }
}

Expr Tile::placed(const Expr& expr, const Substitution& points) {
  return substitute(withoutBounds(expr), points);
}

int Tile::stepAlong(const Item& point) const {
  return point.mapping == Mapping::Vector ? vector.lanes() : 1;
}

}  // namespace lw
