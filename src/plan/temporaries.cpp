#include "plan/temporaries.h"

#include <algorithm>

#include "analysis/reductions.h"
#include "analysis/sets.h"

namespace lw {
namespace {

constexpr size_t kLargestCopiedExpression = 24;

bool reads(const Statement& statement, const std::string& buffer) {
  return std::ranges::count(readsOf(statement), buffer, &Expr::name) > 0;
}

bool liesWithin(const Constraints& inner, const Constraints& outer) {
  return std::ranges::all_of(outer, [&](const Affine& bound) { return implies(inner, bound); });
}

void replace(Statement& statement, const Expr& from, const Expr& to) {
  statement.target = replaced(statement.target, from, to);
  statement.value = replaced(statement.value, from, to);
  if (statement.guard) statement.guard = replaced(*statement.guard, from, to);
}

/// The statements that touch a temporary, in order. They all name the same element of it.
struct Uses {
  Model& model;
  std::string name;
  std::vector<Statement*> statements;

  Uses(Model& model, const std::string& name) : model(model), name(name) {
    for (Statement& statement : model.statements)
      if (touches(statement, name)) statements.push_back(&statement);
  }

  bool isWrittenBy(const Statement* statement) const { return statement->target.name == name; }

  /// Whether the first use gives it a value, once, wherever the others run.
  bool startsWithDefinition() const {
    const Statement& first = *statements.front();
    return isWrittenBy(&first) && !first.guard && !reads(first, name) &&
           first.iterators.size() == first.target.operands.size() &&
           std::ranges::all_of(statements, [&](const Statement* other) {
             return liesWithin(other->domain, first.domain);
           });
  }
};

bool dropIfUnread(const Uses& uses) {
  if (!std::ranges::all_of(uses.statements, [&](auto* s) { return uses.isWrittenBy(s); }))
    return false;
  // A call may set errno.
  if (std::ranges::any_of(uses.statements, [&](const Statement* s) {
        return anyOf(s->value, [](const Expr& e) { return e.op == Op::Call; });
      }))
    return false;
  std::erase_if(uses.model.statements, [&](const Statement& s) { return uses.isWrittenBy(&s); });
  return true;
}

bool substituteIfCheap(const Uses& uses) {
  if (std::ranges::count_if(uses.statements, [&](auto* s) { return uses.isWrittenBy(s); }) != 1 ||
      !uses.startsWithDefinition())
    return false;
  const Statement definition = *uses.statements.front();
  size_t size = 0;
  if (anyOf(definition.value, [&](const Expr& e) {
        return ++size > kLargestCopiedExpression || e.op == Op::Call || e.op == Op::Divide ||
               e.op == Op::Remainder || (e.op == Op::Load && isWritten(uses.model, e.name));
      }))
    return false;
  for (Statement* statement : uses.statements)
    replace(*statement, definition.target, definition.value);
  uses.model.statements.erase(uses.model.statements.begin() +
                              (uses.statements.front() - uses.model.statements.data()));
  return true;
}

/// Whether the temporary is a sum, and `last` only adds it to its target.
bool isAddedToTarget(const Uses& uses, const Statement& last) {
  const Expr& sum = uses.statements.front()->target;
  const std::vector<Expr> terms = operandsOfChain(last.value, Op::Add);
  if ((uses.model.fp == FpMode::Strict && isFloat(sum.type)) || terms.size() != 2 ||
      std::ranges::count(terms, sum) != 1 || std::ranges::count(terms, last.target) != 1)
    return false;
  return std::all_of(uses.statements.begin() + 1, uses.statements.end() - 1, [&](Statement* s) {
    std::vector<Expr> parts = operandsOfChain(s->value, Op::Add);
    if (s->target != sum || std::erase(parts, sum) != 1 || s->guard) return false;
    return std::ranges::none_of(parts, [&](const Expr& e) { return contains(e, sum); });
  });
}

/// `t = a; for (...) t += b; Y[i] = f(t)` works in Y[i] from the start.
bool sinkIntoDestination(const Uses& uses) {
  if (uses.statements.size() < 3 || !uses.startsWithDefinition()) return false;
  Statement &first = *uses.statements.front(), &last = *uses.statements.back();
  const Expr temporary = first.target, destination = last.target;
  const auto isLoopUpdate = [&](const Statement* s) {
    return uses.isWrittenBy(s) && s->iterators.size() > first.iterators.size();
  };
  if (uses.isWrittenBy(&last) || last.guard || last.loops != first.loops ||
      destination.type != temporary.type || !liesWithin(first.domain, last.domain) ||
      uses.model.buffers.at(destination.name).kind != Buffer::Kind::Array ||
      std::ranges::none_of(uses.statements, isLoopUpdate) ||
      std::any_of(&first + 1, &last, [&](auto& s) { return touches(s, destination.name); }))
    return false;
  if (reads(last, destination.name)) {
    if (!isAddedToTarget(uses, last)) return false;
    first.value = make(Op::Add, {destination, first.value});
    last.value = temporary;
  }
  for (Statement* statement : uses.statements) replace(*statement, temporary, destination);
  return true;
}

}  // namespace

void removeTemporaries(Model& model) {
  for (bool changed = true; changed;) {
    changed = false;
    std::erase_if(model.statements,
                  [](const Statement& s) { return s.target == s.value || isEmpty(s.domain); });
    for (const auto& [name, buffer] : model.buffers) {
      if (buffer.kind != Buffer::Kind::Temporary) continue;
      const Uses uses(model, name);
      if (uses.statements.empty()) continue;
      changed |= dropIfUnread(uses) || substituteIfCheap(uses) || sinkIntoDestination(uses);
    }
  }
  std::erase_if(model.buffers, [&](const auto& entry) {
    return entry.second.kind == Buffer::Kind::Temporary &&
           Uses(model, entry.first).statements.empty();
  });
}

}  // namespace lw
