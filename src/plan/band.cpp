#include "plan/band.h"

#include <algorithm>
#include <cmath>

#include "analysis/subscripts.h"
#include "ir/math.h"

namespace lw {
namespace {

/// How far a subscript moves in one iteration; a guess if it is opaque.
double rateOf(const Expr& subscript, const std::string& loop) {
  const Expr* opaque = opaquePartOf(subscript);
  return std::abs(affinePartOf(subscript).coefficient(loop)) +
         (opaque && usesIndex(*opaque, loop) ? 1 : 0);
}

void addAccesses(const Schedule& schedule, size_t s, Band& band) {
  const Statement& statement = schedule.model->statements[s];
  const Substitution iterators = iteratorsFromLoops(schedule, s);
  for (const Expr& access : accessesOf(statement)) {
    const Buffer& buffer = schedule.model->buffers.at(access.name);
    Band::Use use{s, substitute(withoutBounds(access), iterators), access == statement.target};
    use.isUnitStride =
        buffer.strides.empty() ||
        (buffer.strides.back() == 1 && !(buffer.rowPointers && buffer.strides.size() == 1));
    use.isTemporary =
        buffer.kind == Buffer::Kind::Temporary && !schedule.expanded.contains(access.name);
    use.isLocal = use.isTemporary && buffer.extents.empty() && band.isStreamed(use);
    band.accesses.push_back(std::move(use));
  }
}

bool endsBand(const Node& loop) {
  return !holdsOneLoop(loop) || loop.isThreaded() ||
         (countsTiles(loop) && !countsTiles(loop.children[0]));
}

}  // namespace

int64_t Band::Use::stepAlong(const std::string& loop) const {
  const auto moves = [&](const Expr& subscript) { return usesIndex(subscript, loop); };
  if (!isUnitStride || std::ranges::count_if(expr.operands, moves) != 1 || jumpsAlong(expr, loop))
    return 0;
  return affinePartOf(expr.operands.back()).coefficient(loop);
}

Step Band::step(std::string primitive, std::vector<std::string> arguments) const {
  arguments.insert(arguments.begin(), model->statements[statements.front()].name);
  return {std::move(primitive), std::move(arguments)};
}

bool Band::isStreamed(const Use& access) const {
  return access.expr.operands.size() >= model->statements[access.statement].iterators.size();
}

double Band::strideCost(const std::string& loop) const {
  constexpr double kPerDimension = 100, kPerStore = 2;
  double cost = 0;
  for (const Use& access : accesses) {
    const std::vector<Expr>& subscripts = access.expr.operands;
    if (access.isLocal) continue;
    for (size_t d = 0; d < subscripts.size(); ++d)
      cost += rateOf(subscripts[d], loop) * std::pow(kPerDimension, subscripts.size() - 1 - d) *
              (access.isTarget ? kPerStore : 1);
  }
  return cost;
}

std::vector<std::string> Band::loopsByStride() const {
  std::vector<std::string> order = loops;
  std::ranges::sort(order, {},
                    [&](const std::string& loop) { return std::pair(-strideCost(loop), loop); });
  return order;
}

int64_t lanesOf(const Band& band, const Target& target) {
  int widest = 1;
  for (const size_t s : band.statements)
    widest = std::max(widest, widestBytes(band.model->statements[s].value));
  return target.vectorBytes / widest;
}

bool hasVectorForm(const Band& band) {
  const auto isScalarOnly = [&](const Expr& e) {
    if (loadsOf(e).empty()) return false;  // It is worked out once.
    if (e.op == Op::Call) return !hasVectorForm(e.name, band.model->fp == FpMode::Strict);
    const bool divides = (e.op == Op::Divide || e.op == Op::Remainder) && !isFloat(e.type);
    return divides && e.type != Type::I32 && (bytesOf(e.type) == 8 || e[1].op != Op::Constant);
  };
  return std::ranges::none_of(band.statements, [&](size_t s) {
    const Statement& statement = band.model->statements[s];
    return anyOf(statement.value, isScalarOnly) ||
           (statement.guard && anyOf(*statement.guard, isScalarOnly));
  });
}

Band bandAt(const Schedule& schedule, const Path& path) {
  const Node* loop = path.back();
  Band band{schedule.model, {}, statementsIn(*loop)};
  for (;; loop = loop->children.data()) {
    band.loops.push_back(loop->name);
    if (endsBand(*loop)) break;
  }
  band.isLeaf = isInnermost(*loop);
  for (const size_t s : band.statements) addAccesses(schedule, s, band);
  return band;
}

Band bandOfStatement(const Schedule& schedule, size_t statement) {
  Band band{.model = schedule.model, .statements = {statement}, .isLeaf = true};
  for (const Node* loop : loopsAround(schedule, statement)) band.loops.push_back(loop->name);
  addAccesses(schedule, statement, band);
  return band;
}

std::vector<Band> bandsOf(const Schedule& schedule) {
  std::vector<Band> bands;
  forEachLoop(schedule, [&](const Path& path) {
    if (path.size() == 1 || endsBand(*path[path.size() - 2]))
      bands.push_back(bandAt(schedule, path));
  });
  return bands;
}

}  // namespace lw
