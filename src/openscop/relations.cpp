#include "openscop/relations.h"

#include <algorithm>
#include <numeric>

#include "schedule/equations.h"
#include "schedule/quotients.h"

namespace lw {
namespace {

Names joined(std::initializer_list<const Names*> lists) {
  Names all;
  for (const Names* list : lists) all.insert(all.end(), list->begin(), list->end());
  return all;
}

Affine sumOf(const std::vector<int64_t>& row, const Names& columns) {
  Affine sum = row.back();
  for (size_t c = 0; c < columns.size(); ++c)
    if (row[c + 1] != 0) sum.terms[columns[c]] = row[c + 1];
  return sum;
}

void addRow(const std::vector<int64_t>& row, const Names& columns, Constraints& constraints) {
  const Affine sum = sumOf(row, columns);
  if (sum == 0) return;
  constraints.push_back(sum);
  if (row[0] == 0) constraints.push_back(-sum);
}

bool areOpposed(const Affine& a, const Affine& b) {
  return std::ranges::equal(a.terms, b.terms, [](const auto& x, const auto& y) {
    return x.second == -y.second && x.first == y.first;
  });
}

/// Looks for `0 <= g * u + known <= w` with `w < g`, which leaves one value for `u`, a sum of open
/// names. Returns whether it has found and solved one.
bool solveOnePair(Determined& result, Quotients& quotients) {
  Constraints& rest = result.rest;
  for (auto lower = rest.begin(); lower != rest.end(); ++lower) {
    Names used = result.open;
    std::erase_if(used, [&](const std::string& name) { return !lower->uses(name); });
    int64_t grain = 0;
    for (const std::string& name : used) grain = std::gcd(grain, lower->coefficient(name));
    const auto upper = std::find_if(rest.begin(), rest.end(), [&](const Affine& other) {
      return areOpposed(*lower, other) && checkedAdd(lower->constant, other.constant) < grain;
    });
    if (grain == 0 || upper == rest.end()) continue;

    Affine sum;
    for (const std::string& name : used) sum.terms[name] = lower->coefficient(name) / grain;
    const Solutions solutions =
        solve({sum - floorOf(*upper + sum * grain, grain, quotients)}, used);
    if (lower->constant + upper->constant == grain - 1) *lower = 0;
    *upper = 0;
    rest = substitute(std::move(rest), solutions.values);
    std::erase_if(rest, [](const Affine& c) { return c.isConstant() && c.constant >= 0; });
    for (auto& entry : result.values) entry.second = entry.second.substitute(solutions.values);
    std::erase_if(result.open, [&](const std::string& name) { return sum.uses(name); });
    result.open.insert(result.open.end(), solutions.free.begin(), solutions.free.end());
    return true;
  }
  return false;
}

/// The output that the row gives by itself, if any.
std::optional<size_t> outputGivenBy(const std::vector<int64_t>& row, const ScopPart& part) {
  const auto outputs = row.begin() + 1, locals = outputs + part.outputs + part.inputs;
  const auto found = std::find_if(outputs, outputs + part.outputs, std::identity());
  if (row[0] != 0 || std::count_if(outputs, outputs + part.outputs, std::identity()) != 1 ||
      std::abs(*found) != 1 || std::any_of(locals, locals + part.locals, std::identity()))
    return std::nullopt;
  return found - outputs;
}

}  // namespace

Names numbered(const std::string& prefix, size_t count) {
  Names names;
  while (names.size() < count) names.push_back(prefix + std::to_string(names.size()));
  return names;
}

Constraints constraintsOf(const ScopPart& part, const Names& outputs, const Names& inputs,
                          const Names& parameters, const std::string& hidden) {
  const Names locals = numbered(hidden, part.locals);
  const Names columns = joined({&outputs, &inputs, &locals, &parameters});
  Constraints constraints;
  for (const auto& row : part.rows) addRow(row, columns, constraints);
  return constraints;
}

ScopPart partOf(const Constraints& constraints, const Names& outputs, const Names& inputs,
                const Names& parameters) {
  const Names visible = joined({&outputs, &inputs, &parameters});
  Names locals;
  for (const Affine& constraint : constraints)
    for (const auto& term : constraint.terms)
      if (std::ranges::count(visible, term.first) + std::ranges::count(locals, term.first) == 0)
        locals.push_back(term.first);
  ScopPart part{outputs.size(), inputs.size(), locals.size(), parameters.size()};
  const Names columns = joined({&outputs, &inputs, &locals, &parameters});
  for (auto constraint = constraints.begin(); constraint != constraints.end(); ++constraint) {
    const bool isEquation = constraint + 1 != constraints.end() && constraint[1] == -*constraint;
    std::vector<int64_t>& row = part.rows.emplace_back(1, isEquation ? 0 : 1);
    for (const std::string& name : columns) row.push_back(constraint->coefficient(name));
    row.push_back(constraint->constant);
    if (isEquation) ++constraint;
  }
  return part;
}

bool Determined::isOpen(const Affine& value) const {
  return std::ranges::any_of(open, [&](const std::string& name) { return value.uses(name); });
}

Determined determine(Constraints constraints, const Names& unknowns, Quotients& quotients) {
  Determined result{.open = unknowns, .rest = std::move(constraints)};
  for (const std::string& name : unknowns) result.values[name] = Affine::of(name);
  while (solveOnePair(result, quotients)) {
  }
  return result;
}

PartFunction functionOf(const ScopPart& part, const Names& inputs, const Names& parameters,
                        const std::string& hidden, Quotients& quotients) {
  const Names outputs = numbered(hidden + "c", part.outputs),
              locals = numbered(hidden, part.locals);
  const Names columns = joined({&outputs, &inputs, &locals, &parameters});
  PartFunction function{std::vector<Affine>(part.outputs), std::vector<bool>(part.outputs)};
  for (const auto& row : part.rows) {
    const std::optional<size_t> output = outputGivenBy(row, part);
    if (!output || function.isPlain[*output]) {
      addRow(row, columns, function.where);
      continue;
    }
    Affine& value = function.outputs[*output] = sumOf(row, columns);
    value.terms.erase(outputs[*output]);
    if (row[*output + 1] > 0) value = -value;
    function.isPlain[*output] = true;
  }
  if (function.where.empty() && std::ranges::count(function.isPlain, false) == 0) return function;

  Substitution plain;
  Names unknowns = locals;
  for (size_t o = 0; o < outputs.size(); ++o) {
    if (function.isPlain[o])
      plain[outputs[o]] = function.outputs[o];
    else
      unknowns.push_back(outputs[o]);
  }
  Determined solved = determine(substitute(std::move(function.where), plain), unknowns, quotients);
  for (size_t o = outputs.size(); o-- > 0;) {
    if (!function.isPlain[o]) function.outputs[o] = solved.values.at(outputs[o]);
    if (solved.isOpen(function.outputs[o])) function.open = o;
  }
  function.where = std::move(solved.rest);
  return function;
}

Constraints withDefinitions(Constraints constraints, const Quotients& quotients,
                            const std::vector<Affine>& more) {
  if (quotients.empty()) return constraints;
  Affine all;
  for (const Affine& sum : join(constraints, more))
    for (const auto& term : sum.terms) all.terms[term.first] = 1;
  return join(std::move(constraints), definitionsOf(quotientsIn(all, quotients), quotients));
}

}  // namespace lw
