#include "plan/polyhedral/row_problem.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "analysis/dependences.h"
#include "analysis/linear_programs.h"
#include "schedule/equations.h"

namespace lw {
namespace {

/// No distance exceeds `kPerSize * kSize + kSlack`, where kSize is how far a pair of instances lies
/// from the corner of its dependence.
const std::string kSize = "#size", kPerSize = "#u", kSlack = "#w";
const std::string kWeight = "#weight";  ///< The sum of the iterators' coefficients.
constexpr int64_t kLargestCoefficient = 16;

std::string coefficientName(size_t s, const std::string& term) {
  return fmt::format("{} {}", s, term);
}

/// An affine form whose coefficients are sums of unknowns.
using Form = Substitution;

Form sumOf(Form a, const Form& b, int64_t factor) {
  for (const auto& [term, coefficient] : b) a[term] += coefficient * factor;
  return a;
}

Form rowOf(size_t s, const Names& iterators, const Substitution& renamed = {}) {
  Form row = {{kConstantTerm, Affine::of(coefficientName(s, kConstantTerm))}};
  for (const std::string& iterator : iterators)
    row[Affine::of(iterator).substitute(renamed).terms.begin()->first] =
        Affine::of(coefficientName(s, iterator));
  return row;
}

/// More pairs, under fewer constraints: none on parameters, and none that a constant size gives.
/// Each constraint is a multiplier for Farkas' lemma to eliminate, at an exponential cost.
Constraints relaxed(const Constraints& pairs, const Form& distance) {
  constexpr int64_t kSmall = 64;
  std::set<std::string> parameters;
  for (const Affine& constraint : pairs)
    for (const std::string& name : std::views::keys(constraint.terms))
      if (!distance.contains(name)) parameters.insert(name);
  const Constraints shadow = projectOut(pairs, {parameters.begin(), parameters.end()});
  Constraints kept;
  std::ranges::copy_if(shadow, std::back_inserter(kept), [&](const Affine& constraint) {
    return constraint.constant <= kSmall || std::ranges::count(shadow, -constraint) > 0;
  });
  return kept;
}

Affine product(size_t s, const Affine& vector) {
  Affine sum;
  for (const auto& [iterator, factor] : vector.terms)
    sum += Affine::of(coefficientName(s, iterator)) * factor;
  return sum;
}

}  // namespace

RowProblem::RowProblem(const Model& model, const DependenceGraph& graph) : model_(model) {
  for (const GraphEdge& edge : graph.edges) addEdge(edge);
}

void RowProblem::addEdge(const GraphEdge& edge) {
  const Statement &source = model_.statements[edge.source], &sink = model_.statements[edge.sink];
  const Form distance = sumOf(rowOf(edge.sink, sink.iterators, asSink(sink)),
                              rowOf(edge.source, source.iterators), -1);
  Constraints pairs = relaxed(edge.pairs, distance);
  Affine slack;
  for (const Affine& constraint : pairs) slack += constraint;
  // A form that is nowhere negative is flat along whatever nothing bounds.
  for (const auto& [name, coefficient] : distance) {
    const auto bounds = [&](const Affine& constraint) { return constraint.uses(name); };
    if (name != kConstantTerm && std::ranges::none_of(pairs, bounds))
      constraints_.insert({coefficient, -coefficient});
  }
  pairs.push_back(Affine::of(kSize) - slack);

  const Form zero = {{kSize, 0}};
  const Constraints forms = nonNegativeForms(pairs);
  const auto requireNonNegative = [&](const Form& form) {
    for (const Affine& constraint : substitute(forms, form))
      if (!constraint.isConstant()) constraints_.insert(constraint);
  };
  const Form bound =
      sumOf(zero, {{kSize, Affine::of(kPerSize)}, {kConstantTerm, Affine::of(kSlack)}}, 1);
  requireNonNegative(sumOf(edge.orders ? zero : bound, distance, 1));
  requireNonNegative(sumOf(edge.tiedLoops > 0 ? zero : bound, distance, -1));
}

std::optional<LoopRows> RowProblem::solve(const std::map<size_t, RowDemand>& demands) const {
  Substitution whole;
  for (const auto& [s, demand] : demands)
    for (const auto& [iterator, factor] : demand.offset.terms)
      whole[coefficientName(s, iterator)] = Affine::of(coefficientName(s, iterator)) + factor;
  Constraints constraints = substitute({constraints_.begin(), constraints_.end()}, whole);
  Names unknowns = {kPerSize, kSlack, kWeight}, shifts;
  Affine weight;
  for (const auto& [s, demand] : demands) {
    const Names& iterators = model_.statements[s].iterators;
    // Where all else is equal, outer iterators stay outside.
    for (const std::string& iterator : std::views::reverse(iterators)) {
      unknowns.push_back(coefficientName(s, iterator));
      weight += Affine::of(unknowns.back());
      const int64_t most = std::ranges::count(demand.zero, iterator) > 0 ? 0 : kLargestCoefficient;
      constraints.push_back(most - Affine::of(unknowns.back()));
    }
    shifts.push_back(coefficientName(s, kConstantTerm));
    if (!demand.isNew) continue;
    // Independence is not convex, so one orthant of the complement is searched.
    Affine total;
    for (const Affine& vector : complementOf(demand.earlier, iterators)) {
      constraints.push_back(product(s, vector));
      total += constraints.back();
    }
    constraints.push_back(total - 1);
  }
  constraints.push_back(Affine::of(kWeight) - weight);
  std::ranges::copy(shifts, std::back_inserter(unknowns));

  const auto point = leastPoint(std::move(constraints), unknowns);
  if (!point) return std::nullopt;
  LoopRows rows;
  for (const auto& [s, demand] : demands) {
    rows[s] = demand.offset + point->at(coefficientName(s, kConstantTerm));
    for (const std::string& iterator : model_.statements[s].iterators)
      rows[s] += Affine::of(iterator) * point->at(coefficientName(s, iterator));
  }
  return rows;
}

std::vector<Affine> complementOf(const std::vector<Affine>& rows, const Names& iterators) {
  std::vector<Affine> vectors;
  vectors.reserve(iterators.size());
  for (const std::string& iterator : iterators) vectors.push_back(Affine::of(iterator));
  for (const Affine& row : rows) {
    const auto along = [&](const Affine& vector) {
      int64_t sum = 0;
      for (const auto& [name, factor] : vector.terms) sum += factor * row.coefficient(name);
      return sum;
    };
    const auto found = std::ranges::find_if(vectors, [&](auto& v) { return along(v) != 0; });
    if (found == vectors.end()) continue;
    const Affine pivot = along(*found) > 0 ? *found : -*found;
    vectors.erase(found);
    for (Affine& vector : vectors)
      vector = inLowestTerms(vector * along(pivot) - pivot * along(vector));
  }
  return vectors;
}

}  // namespace lw
