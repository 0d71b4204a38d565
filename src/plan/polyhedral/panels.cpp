#include <algorithm>

#include "analysis/sets.h"
#include "plan/polyhedral/nest.h"
#include "schedule/step_site.h"

namespace lw {
namespace {

// Rows of a statement's time, which alternate between a place among siblings and a loop.
constexpr size_t kPlaceInTile = 2, kPivotLoop = 3;

/// What a statement does beyond the diagonal tile, along one dimension of its target.
struct Piece {
  std::string statement, loop;
  size_t depth = 0;
  int64_t dimension = 0;
};

std::optional<Piece> peelBeyondTile(const Nest& nest, const std::string& name, int64_t size) {
  Draft& draft = nest.draft();
  const size_t s = statementNamed(draft.model(), name);
  const Statement statement = draft.model().statements[s];
  const Path loops = loopsAround(draft.schedule(), s);
  for (size_t depth = 2; depth < loops.size(); ++depth) {
    const Affine counter = Affine::of(loops[depth]->iteratorOf(s));
    const std::vector<Expr>& subscripts = statement.target.operands;
    const auto own = std::ranges::find(subscripts, indexOf(counter));
    if (own == subscripts.end() ||
        !implies(statement.domain, counter - Affine::of(loops[1]->iteratorOf(s))))
      continue;
    Piece piece{name, loops[depth]->name, depth, own - subscripts.begin()};
    if (implies(statement.domain, counter - (Affine::of(loops[0]->iteratorOf(s)) + 1) * size))
      return piece;
    if (!draft.attempt({{"peel", {name, tiles(piece.loop, size), ">", loops[0]->name}}})) continue;
    piece.statement = nest.nameOf(s + 1);
    return piece;
  }
  return std::nullopt;
}

/// The pieces of each dimension get a nest after the diagonal tile, with that dimension outermost.
/// With `i` as that loop, (tile, p, pivot, a, i, b, ...) becomes (tile, p', i, 0, pivot, s, ...).
bool gatherPieces(const Nest& nest, const std::vector<Piece>& pieces) {
  const Schedule& schedule = nest.draft().unsettled();
  AffineSchedule target;
  target.times = timesOf(schedule, target.quotients);
  // The places in the tile move apart, so that each is followed by one for every dimension.
  const int64_t room = 2 + std::ranges::max(pieces, {}, &Piece::dimension).dimension;
  for (Time& time : target.times)
    if (time.rows.size() > kPlaceInTile) time.rows[kPlaceInTile] = time.rows[kPlaceInTile] * room;
  for (const Piece& piece : pieces) {
    const size_t s = statementNamed(*schedule.model, piece.statement);
    std::vector<Affine>& rows = target.times[s].rows;
    const auto own = rows.begin() + 2 * piece.depth + 1;
    std::rotate(rows.begin() + kPivotLoop, own, own + 2);
    rows[kPlaceInTile] += 1 + piece.dimension;
    rows[kPivotLoop + 1] = 0;
    rows[kPivotLoop + 3] = static_cast<int64_t>(s);
  }
  return nest.moveTo(target);
}

/// Where several statements take turns, they do so on a few rows at a time.
bool cutIntoStrips(const Nest& nest, const std::string& name) {
  Draft& draft = nest.draft();
  const Path loops = loopsAround(draft.schedule(), statementNamed(draft.model(), name));
  if (loops.size() < 3) return false;
  const bool isAlone = statementsIn(*loops[1]).size() == 1;
  if (isAlone || countsTiles(*loops[1])) return true;
  const std::string along = loops[1]->name, pivot = loops[2]->name;
  const int64_t rows = draft.choose(nest.band(), "strip", {8, 16, 32, 64}, 32);
  return draft.attempt(
      {{"tile", {name, along, std::to_string(rows)}}, {"interchange", {name, pivot, along}}});
}

}  // namespace

bool separatePanels(const Nest& nest, const std::string& diagonal, int64_t size) {
  const Draft& draft = nest.draft();
  const Path loops = loopsAround(draft.schedule(), statementNamed(draft.model(), diagonal));
  Names names;
  for (const size_t s : statementsIn(*loops[1])) names.push_back(nest.nameOf(s));
  std::vector<Piece> pieces;
  for (const std::string& name : names)
    if (const std::optional<Piece> piece = peelBeyondTile(nest, name, size))
      pieces.push_back(*piece);
  const auto cut = [&](const Piece& piece) { return cutIntoStrips(nest, piece.statement); };
  return !pieces.empty() && gatherPieces(nest, pieces) && std::ranges::all_of(pieces, cut);
}

}  // namespace lw
