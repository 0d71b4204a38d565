#include "openscop/traceable.h"

#include <algorithm>
#include <span>

#include "openscop/accesses.h"

namespace lw {
namespace {

Constraints plainDomain(const ScopProgram& program, const Statement& piece) {
  for (const Constraints& part : program.members[program.memberOf(piece)].domain) {
    const Constraints domain =
        withDefinitions(join(part, piece.domain), program.schedule.quotients);
    if (isEmpty(domain)) continue;
    std::set<std::string> hidden;
    for (const Affine& constraint : domain)
      for (const auto& term : constraint.terms) hidden.insert(term.first);
    for (const std::string& name : piece.iterators) hidden.erase(name);
    for (const std::string& name : program.parameters) hidden.erase(name);
    return projectOut(domain, {hidden.begin(), hidden.end()});
  }
  return {-1};
}

Expr loadOf(const ScopAccess& access) {
  std::vector<Expr> subscripts;
  for (const Affine& subscript : std::span(access.element.outputs).subspan(1))
    subscripts.push_back(indexOf(subscript));
  return load(access.array, Type::F64, std::move(subscripts));
}

/// For a statement that writes nothing: an array that no other names.
Expr unusedTarget(const Statement& piece) {
  std::vector<Expr> subscripts;
  subscripts.reserve(piece.iterators.size());
  for (const std::string& name : piece.iterators) subscripts.push_back(indexOf(Affine::of(name)));
  return load("#" + piece.name, Type::F64, std::move(subscripts));
}

}  // namespace

Schedule traceableSchedule(const ScopProgram& program) {
  Schedule schedule = program.schedule;
  Model model = *schedule.model;
  for (Statement& piece : model.statements) {
    std::optional<Expr> target;
    std::vector<Expr> operands;
    for (const ScopAccess& access :
         accessesOf(program, program.memberOf(piece), schedule.quotients)) {
      if (access.writes && !target)
        target = loadOf(access);
      else
        operands.push_back(loadOf(access));
    }
    piece.domain = plainDomain(program, piece);
    piece.target = target.value_or(unusedTarget(piece));
    piece.value = call(piece.name, Type::F64, std::move(operands));
    for (const Expr& access : accessesOf(piece)) model.buffers.try_emplace(access.name);
  }
  schedule.model = std::make_shared<const Model>(std::move(model));
  return schedule;
}

}  // namespace lw
