#include "plan/temporaries.h"

#include <algorithm>

#include "analysis/aliases.h"
#include "analysis/extents.h"
#include "analysis/reductions.h"
#include "analysis/sets.h"
#include "analysis/subscripts.h"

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
  forEachPart(statement, [&](Expr& part) { part = replaced(part, from, to); });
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
               e.op == Op::Remainder || (e.op == Op::Load && mayChange(uses.model, e));
      }))
    return false;
  // A subscript must see the same value as the condition that keeps it in range.
  const auto subscriptsData = [](const Statement& s) {
    return std::ranges::any_of(accessesOf(s), isIndirect);
  };
  if (!isRepeatable(definition.value, uses.model.fp) &&
      std::ranges::any_of(uses.model.statements, subscriptsData))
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

/// Whether one of the accesses may be that element, in an iteration of the loops that both are in.
bool mayMeet(const Statement& statement, const std::vector<Expr>& accesses, const Expr& element) {
  return std::ranges::any_of(accesses, [&](const Expr& access) {
    if (access.name != element.name) return false;
    if (isIndirect(access)) return true;
    Constraints same = statement.domain;
    for (size_t d = 0; d < access.operands.size(); ++d)
      same = join(std::move(same), equal(access[d].index, element[d].index));
    return !isEmpty(same);
  });
}

/// `t = a; for (...) t += b; Y[i] = f(t)` works in Y[i] from the start.
bool sinkIntoDestination(const Uses& uses) {
  if (uses.statements.size() < 3 || !uses.startsWithDefinition()) return false;
  Statement &first = *uses.statements.front(), &last = *uses.statements.back();
  const Expr temporary = first.target, destination = last.target;
  const auto isLoopUpdate = [&](const Statement* s) {
    return uses.isWrittenBy(s) && s->iterators.size() > first.iterators.size() &&
           isWorthALoopOfItsOwn(*s, first.iterators.size());
  };
  if (uses.isWrittenBy(&last) || last.guard || last.loops != first.loops ||
      isIndirect(destination) || destination.type != temporary.type ||
      !liesWithin(first.domain, last.domain) ||
      uses.model.buffers.at(destination.name).kind != Buffer::Kind::Array ||
      std::ranges::none_of(uses.statements, isLoopUpdate) ||
      std::any_of(&first + 1, &last,
                  [&](auto& s) { return mayMeet(s, accessesOf(s), destination); }))
    return false;
  const auto roamsThere = [&](const Statement& s) {
    return std::ranges::any_of(readsOf(s), [&](const Expr& read) {
      return overlapOf(uses.model, destination, read) == Overlap::Any;
    });
  };
  if (std::any_of(&first, &last + 1, roamsThere)) return false;
  std::vector<Expr> others = readsOf(last);
  const bool updates = std::erase(others, destination) > 0;
  if (mayMeet(last, others, destination)) return false;
  if (updates) {
    if (!isAddedToTarget(uses, last)) return false;
    first.value = make(Op::Add, {destination, first.value});
    last.value = temporary;
  }
  for (Statement* statement : uses.statements) replace(*statement, temporary, destination);
  std::erase_if(uses.model.twins, [&](const auto& twin) { return twin.first == destination.name; });
  return true;
}

}  // namespace

bool isWorthALoopOfItsOwn(const Statement& statement, size_t depth) {
  constexpr int64_t kLongRun = 64;
  int64_t run = 1;
  for (size_t d = depth; d < statement.iterators.size(); ++d) {
    if (limitOf(statement, statement.iterators[d])) return false;
    run *= std::min(estimateExtent(statement, statement.iterators[d], {}).values, kLongRun);
    run = std::min(run, kLongRun);
  }
  return run == kLongRun;
}

void removeTemporaries(Model& model) {
  for (bool changed = true; changed;) {
    changed = false;
    std::erase_if(model.statements,
                  [](const Statement& s) { return s.target == s.value || isEmpty(s.domain); });
    for (const auto& [name, buffer] : model.buffers) {
      if (buffer.kind != Buffer::Kind::Temporary) continue;
      const Uses uses(model, name);
      if (uses.statements.empty()) continue;
      changed |= dropIfUnread(uses) ||
                 (buffer.extents.empty() && (substituteIfCheap(uses) || sinkIntoDestination(uses)));
    }
  }
  std::erase_if(model.buffers, [&](const auto& entry) {
    return entry.second.kind == Buffer::Kind::Temporary &&
           Uses(model, entry.first).statements.empty();
  });
}

}  // namespace lw
