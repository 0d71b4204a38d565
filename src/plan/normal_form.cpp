#include "plan/normal_form.h"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/dependences.h"
#include "analysis/reductions.h"
#include "plan/band.h"
#include "plan/temporaries.h"
#include "schedule/crossing.h"
#include "schedule/legality.h"
#include "schedule/primitives.h"
#include "support/hash.h"

namespace lw {
namespace {

bool isInvariant(const Expr& expr) {
  return !anyOf(expr, [](const Expr& e) { return e.op == Op::Load || e.op == Op::Index; });
}

/// `alpha * (A * B)` becomes `alpha * A * B`, in which `alpha * A` can be packed. A product with
/// several such factors may be keeping them apart to stay in range, and is left alone.
Expr withInvariantsFirst(const Expr& term) {
  if (term.op == Op::Negate || term.op == Op::Add || term.op == Op::Subtract) {
    Expr sum = term;
    for (Expr& operand : sum.operands) operand = withInvariantsFirst(operand);
    return sum;
  }
  std::vector<Expr> factors = operandsOfChain(term, Op::Multiply);
  if (factors.size() != 3 || std::ranges::count_if(factors, isInvariant) != 1) return term;
  std::ranges::stable_partition(factors, isInvariant);
  return isInvariant(term[0]) || isInvariant(term[1]) ? chain(Op::Multiply, factors) : term;
}

/// A temporary that a deeper loop uses costs little to expand, next to the work of that loop.
std::set<std::string> worthExpanding(const Model& model) {
  std::set<std::string> names, endless;
  for (const Statement& statement : model.statements) {
    for (const Expr& access : accessesOf(statement)) {
      const Buffer& buffer = model.buffers.at(access.name);
      if (buffer.kind != Buffer::Kind::Temporary || !buffer.extents.empty() || buffer.persists)
        continue;
      if (isWorthALoopOfItsOwn(statement, access.operands.size())) names.insert(access.name);
      for (const Limit& limit : statement.limits)
        if (usesIndex(access, limit.iterator)) endless.insert(access.name);
    }
  }
  std::erase_if(names, [&](const std::string& name) { return endless.contains(name); });
  return names;
}

/// Splits the loops before each statement, from as far out as the dependences allow.
void distribute(Schedule& schedule) {
  const Model& model = *schedule.model;
  // The source order tells which loop carries each dependence, and splitting does not change that.
  const Schedule source = schedule;
  const std::vector<Crossing> crossings = crossingsOf(source);
  for (size_t s = 1; s < model.statements.size(); ++s) {
    Path shared = loopsAround(source, s);
    std::erase_if(shared, [&](const Node* loop) { return !loop->rows.contains(s - 1); });
    size_t depth = 0;
    for (const Crossing& crossing : crossings) {
      const Dependence& dependence = *crossing.dependence;
      if ((dependence.source < s) == (dependence.sink < s)) continue;
      const Expr& access = dependence.sourceAccess;
      if (model.buffers.at(access.name).kind == Buffer::Kind::Temporary &&
          !schedule.expanded.contains(access.name))
        depth = std::max(depth, depthOfTemporary(model, access));
      if (dependence.source >= s && !dependence.reorderable)
        depth = std::max(depth, crossing.tiedDepth + 1);
    }
    if (depth < shared.size())
      applyStep(schedule, {"distribute", {model.statements[s].name, shared[depth]->name}});
  }
}

/// Orders each band's loops from the longest stride to the shortest, where that is legal.
bool orderByStride(Schedule& schedule) {
  bool reordered = false;
  for (const Band& band : bandsOf(schedule)) {
    const std::vector<std::string> order = band.loopsByStride();
    if (order == band.loops) continue;
    Schedule trial = schedule;
    applyStep(trial, band.step("interchange", order));
    if (!faultsOf(trial).empty()) continue;
    schedule = std::move(trial);
    reordered = true;
  }
  return reordered;
}

std::string describe(const Schedule& schedule) {
  const Model& model = *schedule.model;
  std::string text;
  for (const auto& [name, buffer] : model.buffers)
    text += fmt::format("{} {}\n", toString(buffer.element), name);
  for (const Statement& statement : model.statements) {
    std::set<std::string> bounds;
    for (const Affine& bound : statement.domain)
      if (bound.constant != kEndless) bounds.insert(conditionText({bound}));
    for (const auto& [iterator, counts, value, outside] : statement.limits)
      bounds.insert(fmt::format("{} {} {}", iterator, counts ? "<" : "while", toString(value)));
    if (!bounds.empty()) text += fmt::format("{}: {}\n", statement.name, fmt::join(bounds, ", "));
  }
  return text + toString(schedule);
}

}  // namespace

NormalForm normalise(const Region& region, FpMode fp) {
  Model model = buildModel(region, fp);
  removeTemporaries(model);
  nameStatements(model);
  findReductions(model);
  for (Statement& statement : model.statements)
    if (statement.reduction == Op::Add)
      statement.value.operands[1] = withInvariantsFirst(statement.value[1]);
  model.dependences = findDependences(model);

  NormalForm form{sourceOrder(std::make_shared<const Model>(std::move(model)))};
  form.schedule.expanded = worthExpanding(*form.schedule.model);
  distribute(form.schedule);
  form.reordered = orderByStride(form.schedule);
  form.text = describe(form.schedule);
  form.hash = stableHash(form.text);
  return form;
}

}  // namespace lw
