#include "codegen/tile.h"

#include <algorithm>

namespace lw {
namespace {

int lanesOf(const TileBlock& block, const Target& target) {
  if (block.points.empty() || block.points.back()->mapping != Mapping::Vector) return 1;
  int widest = 1;
  for (const Action* action : block.actions) widest = std::max(widest, widestBytes(action->value));
  const int64_t length = block.points.back()->length;
  return std::min<int64_t>(length & -length, target.vectorBytes / widest);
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
}

Expr Tile::placed(const Expr& expr, const Substitution& points) {
  return substitute(withoutBounds(expr), points);
}

int Tile::stepAlong(const Item& point) const {
  return point.mapping == Mapping::Vector ? vector.lanes() : 1;
}

}  // namespace lw
