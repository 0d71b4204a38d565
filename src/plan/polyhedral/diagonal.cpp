#include <algorithm>

#include "plan/polyhedral/nest.h"
#include "plan/sketches.h"
#include "schedule/step_site.h"

namespace lw {
namespace {

/// What tells the instances for which a whole tile of terms is in the domain.
struct OffDiagonal {
  std::string statement;
  std::vector<std::pair<std::string, std::string>> sides;  ///< A loop, and "<" or ">".
};

OffDiagonal offDiagonalOf(const Schedule& schedule, size_t s) {
  const Statement& statement = schedule.model->statements[s];
  const Path loops = loopsAround(schedule, s);
  OffDiagonal off{statement.name};
  for (const Affine& bound : simplify(statement.domain, {})) {
    const int64_t rate = bound.coefficient(loops[0]->iteratorOf(s));
    for (const Node* loop : std::span(loops).subspan(1))
      if (rate != 0 && bound.coefficient(loop->iteratorOf(s)) == -rate)
        off.sides.emplace_back(loop->name, rate < 0 ? ">" : "<");
  }
  return off;
}

/// Gives a statement its own loops, first or last in the outermost.
bool moveToEnd(const Nest& nest, const std::string& name, bool goesLast) {
  const Schedule& schedule = nest.draft().unsettled();
  AffineSchedule target;
  target.times = timesOf(schedule, target.quotients);
  const auto beyond = static_cast<int64_t>(target.times.size());
  target.times[statementNamed(*schedule.model, name)].rows[2] = goesLast ? beyond : -beyond;
  return nest.moveTo(target);
}

bool peel(const Nest& nest, const OffDiagonal& off, const std::string& tileLoop, int64_t size) {
  Draft& draft = nest.draft();
  std::string piece = off.statement;
  for (const auto& [loop, side] : off.sides) {
    if (!nest.attempt({{"peel", {piece, tiles(loop, size), side, tileLoop}}})) return false;
    piece = nest.nameOf(statementNamed(draft.model(), piece) + (side == ">" ? 1 : -1));
  }
  return !off.sides.empty() && (moveToEnd(nest, piece, true) || moveToEnd(nest, piece, false));
}

}  // namespace

StatementList productsIn(const Nest& nest) {
  StatementList products = nest.statements();
  std::erase_if(products, [&](size_t s) {
    return !suitsBlocking(bandOfStatement(nest.draft().schedule(), s));
  });
  return products;
}

bool sketchDiagonal(const Nest& nest) {
  Draft& draft = nest.draft();
  SchedulerOptions options{.fusion = FusionPolicy::Minimal, .seeksBands = false};
  for (const size_t s : productsIn(nest)) {
    const std::string terms = termsLoopOf(bandOfStatement(draft.schedule(), s));
    for (const Node* loop : loopsAround(draft.schedule(), s))
      if (loop->name != terms) options.innermost[s].push_back(loop->iteratorOf(s));
  }
  if (options.innermost.empty()) return false;
  const std::optional<AffineSchedule> termsOutside = nest.schedule(options);
  if (!termsOutside || !termsOutside->relaxed.empty() || !nest.moveTo(*termsOutside)) return false;

  // The diagonal blocks run at the speed of streams, and a short product at that of the cache.
  const int64_t size =
      draft.isRandom() ? draft.choose(nest.band(), "diagonal", {2, 3, 5, 8}, 0)
                       : draft.choose(nest.band(), "diagonal", {16, 24, 32, 48, 64, 96, 128}, 64);
  std::vector<OffDiagonal> pieces;
  for (const size_t s : productsIn(nest)) pieces.push_back(offDiagonalOf(draft.schedule(), s));
  for (const OffDiagonal& off : pieces) {
    const auto outermost = [&] {
      return loopsAround(draft.schedule(), statementNamed(draft.model(), off.statement))[0];
    };
    if (!countsTiles(*outermost()) &&
        !draft.attempt({{"tile", {off.statement, outermost()->name, std::to_string(size)}}}))
      return false;
    if (!peel(nest, off, std::string(outermost()->name), size)) return false;
  }
  if (Draft whole = draft; draft.chooseWhether(nest.band(), "panels", true) &&
                           !separatePanels(nest, pieces[0].statement, size))
    draft = std::move(whole);
  nest.separate();
  return true;
}

}  // namespace lw
