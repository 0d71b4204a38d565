#include "plan/lane_cost.h"

#include <algorithm>
#include <ranges>

#include "analysis/subscripts.h"
#include "ir/math.h"

namespace lw {
namespace {

constexpr double kOperation = 0.5, kMove = 0.6, kBranch = 1, kSumLatency = 3;
constexpr double kShuffledMove = 4, kGatheredLane = 0.8, kScatteredLane = 1.5;
constexpr double kWorthOfTwoLanes = 1.4, kJammedRows = 4;
constexpr double kMask = 1, kEmulatedMask = 3;

/// Subscripts aside. Dividers and maths functions gain less from lanes than the rest does.
double arithmeticCycles(const Expr& expr, double lanes) {
  if (expr.op == Op::Load || !hasLoad(expr)) return 0;
  double cycles = kOperation;
  const bool isRoot = expr.op == Op::Call && expr.name.starts_with("sqrt");
  if (isRoot || (expr.op == Op::Divide && isFloat(expr.type)))
    cycles = std::max(4.0, lanes * bytesOf(expr.type) / 4);
  else if (expr.op == Op::Call && findMathFunction(expr.name)->setsErrno)
    cycles = 20 + 2 * lanes;
  for (const Expr& operand : expr.operands) cycles += arithmeticCycles(operand, lanes);
  return cycles;
}

double arithmeticCycles(const Band& leaf, double lanes, double perGuard) {
  double cycles = 0;
  std::vector<Expr> tests;
  for (const size_t s : leaf.statements) {
    const Statement& statement = leaf.model->statements[s];
    cycles += arithmeticCycles(statement.value, lanes);
    if (!statement.guard) continue;
    const bool isNew = std::ranges::count(tests, *statement.guard) == 0;
    if (isNew) tests.push_back(*statement.guard);
    cycles += perGuard + (isNew ? kBranch : 0);
  }
  return cycles;
}

/// Each access to memory once.
std::vector<const Band::Use*> movesOf(const Band& leaf) {
  std::vector<const Band::Use*> moves;
  for (const Band::Use& access : leaf.accesses) {
    const auto isSame = [&](const Band::Use* other) {
      return other->expr == access.expr && other->isTarget >= access.isTarget;
    };
    if (!access.isLocal && std::ranges::none_of(moves, isSame)) moves.push_back(&access);
  }
  return moves;
}

/// Whether data gives the value, and does not merely choose among formulas.
bool isLookedUp(const Expr& value) {
  if (value.op == Op::Select) return isLookedUp(value[1]) || isLookedUp(value[2]);
  return value.op == Op::Load || std::ranges::any_of(value.operands, isLookedUp);
}

/// Whether the lanes of a load are likely to lie close together, or in a few runs.
bool isShuffled(const Band::Use& access, const std::string& loop) {
  const std::vector<Expr>& subscripts = access.expr.operands;
  const auto isFar = [&](const Expr& subscript) {
    const int64_t rate = std::abs(affinePartOf(subscript).coefficient(loop));
    const Expr* opaque = opaquePartOf(subscript);
    return rate > (&subscript == &subscripts.back() ? kLongestShuffledStride : 0) ||
           (opaque && usesIndex(*opaque, loop) && isLookedUp(*opaque));
  };
  return access.isUnitStride && std::ranges::none_of(subscripts, isFar);
}

/// Whether the rows of a register tile that store to different places can all use one such load.
bool isSharedByRows(const Band& leaf, const Band::Use& load) {
  return !isIndirect(load.expr) && std::ranges::any_of(leaf.loops, [&](const std::string& rows) {
    return !load.movesAlong(rows) && leaf.accesses.front().movesAlong(rows);
  });
}

/// Whether a store and its neighbours fill a short record in each iteration.
bool fillsRecord(const Band& leaf, const Band::Use& store, const std::string& loop) {
  const int64_t length = store.stepAlong(loop);
  if (length < 2 || length > kLongestShuffledStride || isIndirect(store.expr)) return false;
  const auto isStored = [&](int64_t distance) {
    Expr neighbour = store.expr;
    neighbour.operands.back().index += distance;
    return std::ranges::any_of(leaf.accesses, [&](const Band::Use& other) {
      return other.isTarget && other.expr == neighbour &&
             !leaf.model->statements[other.statement].guard;
    });
  };
  return std::ranges::count_if(std::views::iota(1 - length, length), isStored) == length;
}

}  // namespace

bool emulatesMasks(const Band& leaf, const std::string& loop, const Target& target) {
  return target.vectorBytes < 32 &&
         std::ranges::any_of(
             leaf.statements,
             [&](size_t s) {
               const Statement& statement = leaf.model->statements[s];
               return statement.guard && usesIndex(*statement.guard, loop) &&
                      leaf.model->buffers.at(statement.target.name).kind == Buffer::Kind::Array;
             });
}

double scalarCycles(const Band& leaf) {
  double cycles = arithmeticCycles(leaf, 1, 0);
  bool waits = false;
  for (const Band::Use* move : movesOf(leaf)) {
    cycles += isIndirect(move->expr) ? 2 * kMove : kMove;
    waits |= move->isTarget && isFloat(move->expr.type) && !move->movesAlong(leaf.loops.back());
  }
  return std::max(cycles, waits ? kSumLatency : 0);
}

double vectorCycles(const Band& leaf, const std::string& loop, const Target& target,
                    bool withSquares) {
  const auto lanes = static_cast<double>(lanesOf(leaf, target));
  double cycles = arithmeticCycles(leaf, lanes, target.vectorBytes < 32 ? kEmulatedMask : kMask);
  const auto inSquares = [&](const Band::Use& move) {
    return withSquares && move.isTransposed(leaf.loops.back(), loop) && !isIndirect(move.expr);
  };
  for (const Band::Use* move : movesOf(leaf)) {
    // What stays the same along the innermost loop is moved once for all of it.
    const bool isHoisted = loop != leaf.loops.back() && !move->movesAlong(leaf.loops.back());
    if (!move->movesAlong(loop) || move->isContiguous(loop) || move->isTemporary || isHoisted)
      cycles += kMove;
    else if (inSquares(*move) || (move->isTarget && fillsRecord(leaf, *move, loop)))
      cycles += kShuffledMove;
    else if (move->isTarget)
      cycles += kScatteredLane * lanes;
    else
      cycles += (kShuffledMove + (isShuffled(*move, loop) ? 0 : kGatheredLane * lanes)) /
                (isSharedByRows(leaf, *move) ? kJammedRows : 1);
  }
  if (emulatesMasks(leaf, loop, target)) cycles += kScatteredLane * lanes * movesOf(leaf).size();
  // Two lanes hide little of what is not counted here, such as conversions and spills.
  return cycles / (lanes > 2 ? lanes : kWorthOfTwoLanes);
}

}  // namespace lw
