#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "analysis/subscripts.h"
#include "openscop/relations.h"
#include "openscop/scop_program.h"

namespace lw {
namespace {

/// toString() of the result is C.
Expr spelledAsC(const Expr& expr) {
  Expr result = expr;
  for (Expr& operand : result.operands) operand = spelledAsC(operand);
  if (expr.op == Op::Constant && isFloat(expr.type) && std::isfinite(expr.real()))
    return variable(fmt::format(expr.real() < 0 ? fmt::runtime("({:#}{})") : fmt::runtime("{:#}{}"),
                                expr.real(), expr.type == Type::F32 ? "f" : ""),
                    expr.type);
  if (expr.op == Op::Cast)
    return call(fmt::format("({})", cName(expr.type)), expr.type, result.operands);
  if (expr.op == Op::Min)
    return make(Op::Select, {make(Op::Less, {result[1], result[0]}), result[1], result[0]});
  if (expr.op == Op::Max)
    return make(Op::Select, {make(Op::Less, {result[0], result[1]}), result[1], result[0]});
  if (expr.op != Op::FloorDivide) return result;
  const Expr lowered = make(Op::Add, {make(Op::Subtract, {result[0], result[1]}), integer(1)});
  return make(
      Op::Divide,
      {make(Op::Select, {make(Op::Less, {result[0], integer(0)}), lowered, result[0]}), result[1]});
}

class ScopBuilder {
 public:
  explicit ScopBuilder(const Model& model) : model_(model) {
    for (const Statement& statement : model.statements) {
      if (!statement.limits.empty())
        throw InputError(
            fmt::format("{}:{}: data decides the length of a loop, which OpenScop cannot hold",
                        model.region.file, statement.line));
      noteParameters(statement, statement.domain);
      for (const Expr& access : accessesOf(statement))
        noteParameters(statement, elementsOf(access));
    }
    // The function's own order, which is that of other tools.
    std::ranges::stable_sort(parameters_, {}, [&](const std::string& name) {
      return std::ranges::find(model.region.scalars, name, &Scalar::name);
    });
  }

  Scop run() && {
    Scop scop{.file = model_.region.file,
              .context = {"CONTEXT", {partOf({}, {}, {}, parameters_)}},
              .parameters = parameters_};
    for (const Statement& statement : model_.statements)
      scop.statements.push_back(statementFor(statement));
    std::string arrays = std::to_string(model_.buffers.size());
    for (const auto& buffer : model_.buffers)
      arrays += fmt::format("\n{} {}", numberOf(buffer.first), buffer.first);
    scop.extensions.push_back({"arrays", arrays});
    return scop;
  }

 private:
  static constexpr const char* kElement = "%e";

  int64_t numberOf(const std::string& buffer) const {
    return std::distance(model_.buffers.begin(), model_.buffers.find(buffer)) + 1;
  }

  void noteParameters(const Statement& statement, const Constraints& constraints) {
    for (const Affine& constraint : constraints)
      for (const auto& [name, factor] : constraint.terms)
        if (!name.starts_with(kElement) &&
            std::ranges::count(statement.iterators, name) + std::ranges::count(parameters_, name) ==
                0)
          parameters_.push_back(name);
  }

  /// A subscript that is not affine is any value within its bounds.
  Constraints elementsOf(const Expr& access) const {
    const Names outputs = numbered(kElement, access.operands.size() + 1);
    Constraints elements = equal(numberOf(access.name), Affine::of(outputs[0]));
    for (size_t d = 0; d < access.operands.size(); ++d)
      if (const std::optional<Span> span = boundsOf(access[d]))
        elements = join(std::move(elements), {span->most - Affine::of(outputs[d + 1]),
                                              Affine::of(outputs[d + 1]) - span->least});
    return elements;
  }

  ScopStatement statementFor(const Statement& statement) const {
    ScopStatement result;
    result.relations.push_back(
        {"DOMAIN", {partOf(statement.domain, statement.iterators, {}, parameters_)}});
    const auto add = [&](const char* kind, const Expr& access) {
      const Names outputs = numbered(kElement, access.operands.size() + 1);
      result.relations.push_back(
          {kind, {partOf(elementsOf(access), outputs, statement.iterators, parameters_)}});
    };
    add(statement.guard || isIndirect(statement.target) ? "MAY_WRITE" : "WRITE", statement.target);
    for (const Expr& read : readsOf(statement)) add("READ", read);
    Statement inC = statement;
    forEachPart(inC, [](Expr& part) { part = spelledAsC(part); });
    inC.reduction.reset();
    const std::string iterators = fmt::to_string(fmt::join(statement.iterators, " "));
    result.extensions.push_back(
        {"body", fmt::format("{}\n{}{}{};", statement.iterators.size(), iterators,
                             iterators.empty() ? "" : "\n", toString(inC))});
    return result;
  }

  const Model& model_;
  Names parameters_;
};

}  // namespace

ScopProgram programOf(const Schedule& schedule) {
  ScopProgram program = programOf(ScopBuilder(*schedule.model).run());
  for (size_t m = 0; m < program.members.size(); ++m) {
    const Statement& statement = schedule.model->statements[m];
    program.members[m].name = statement.name;
    program.members[m].iterators = statement.iterators;
    program.members[m].domain = {statement.domain};
  }
  program.schedule = schedule;
  program.scop = rescheduled(program, schedule);
  return program;
}

}  // namespace lw
