#include "analysis/sets.h"

#include <isl/aff.h>
#include <isl/ast_build.h>

#include <algorithm>
#include <tuple>

#include "analysis/isl.h"
#include "analysis/remembered.h"
#include "support/error.h"

namespace lw {
namespace {

using AstBuild = isl::Owned<isl_ast_build, isl_ast_build_free>;

Names concatenate(Names a, const Names& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

/// Whether two of the constraints contradict each other, or one itself.
bool isPlainlyEmpty(const Constraints& set) {
  if (set.empty()) return false;
  if (set.back().isConstant()) return set.back().constant < 0;
  const Affine opposite = -set.back();
  return std::ranges::any_of(set, [&](const Affine& other) {
    return other.constant < opposite.constant && other.terms == opposite.terms;
  });
}

Expr extreme(bool greatest, const Affine& value, const Constraints& domain,
             const Names& iterators) {
  if (std::ranges::none_of(iterators, [&](const auto& name) { return value.uses(name); }))
    return indexOf(value);
  if (isEmpty(domain)) return indexOf(0);
  return remembered(std::tuple(greatest, value, domain, iterators), [&] {
    const Constraints graph = join(domain, equal(Affine::of("#value"), value));
    const Names dimensions = concatenate({"#value"}, iterators);
    isl_set* set =
        isl_set_from_basic_set(isl::toBasicSet(graph, isl::namesOf(graph, dimensions), dimensions));
    isl_pw_aff* bound = isl_pw_aff_coalesce((greatest ? isl_set_dim_max : isl_set_dim_min)(set, 0));
    const AstBuild build(isl_ast_build_from_context(isl_pw_aff_domain(isl_pw_aff_copy(bound))));
    return isl::toExpr(isl::AstExpr(isl_ast_build_expr_from_pw_aff(build.get(), bound)));
  });
}

}  // namespace

bool isEmpty(const Constraints& set) {
  if (isPlainlyEmpty(set)) return true;
  const Names names = isl::namesOf(set);
  std::vector<int64_t> matrix = {static_cast<int64_t>(names.size())};
  for (const Affine& constraint : set) {
    matrix.push_back(constraint.constant);
    for (const std::string& name : names) matrix.push_back(constraint.coefficient(name));
  }
  return remembered(std::move(matrix), [&] {
    return isl::truth(isl_basic_set_is_empty(isl::BasicSet(isl::toBasicSet(set, {}, names)).get()));
  });
}

bool implies(const Constraints& set, const Affine& constraint) {
  return isEmpty(join(set, {-constraint - 1}));
}

Constraints simplify(Constraints set, const Constraints& context) {
  for (size_t i = set.size(); i-- > 0;) {
    Constraints others = set;
    others.erase(others.begin() + i);
    if (implies(join(others, context), set[i])) set = std::move(others);
  }
  return set;
}

Constraints projectOut(const Constraints& set, const Names& names) {
  if (names.empty()) return set;
  const Names kept = isl::namesOf(set, names);
  isl_basic_set* whole = isl::toBasicSet(set, {}, concatenate(names, kept));
  return isl::toConstraints(
      isl::BasicSet(isl_basic_set_remove_dims(whole, isl_dim_set, 0, names.size())), kept);
}

bool projectsExactly(const Constraints& set, const Names& names) {
  return remembered(std::pair(set, names), [&] {
    const Names kept = isl::namesOf(set, names);
    const isl::BasicSet shadow(isl::toBasicSet(projectOut(set, names), {}, kept));
    const isl::BasicSet exact(isl_basic_set_project_out(
        isl::toBasicSet(set, {}, concatenate(names, kept)), isl_dim_set, 0, names.size()));
    return isl::truth(isl_basic_set_is_subset(shadow.get(), exact.get()));
  });
}

Expr isOccupied(const Constraints& domain, const Names& iterators) {
  if (isEmpty(domain)) return indexOf(0);
  return remembered(std::pair(domain, iterators), [&] {
    isl_set* occupied = isl_set_params(isl_set_from_basic_set(
        isl::toBasicSet(domain, isl::namesOf(domain, iterators), iterators)));
    const AstBuild build(isl_ast_build_from_context(isl_set_universe(isl_set_get_space(occupied))));
    return isl::toExpr(isl::AstExpr(isl_ast_build_expr_from_set(build.get(), occupied)));
  });
}

Expr maximum(const Affine& value, const Constraints& domain, const Names& iterators) {
  return extreme(true, value, domain, iterators);
}

Expr minimum(const Affine& value, const Constraints& domain, const Names& iterators) {
  return extreme(false, value, domain, iterators);
}

}  // namespace lw
