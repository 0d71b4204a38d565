#include "analysis/linear_programs.h"

#include <isl/constraint.h>
#include <isl/point.h>
#include <isl/space.h>
#include <isl/val.h>

#include "analysis/isl.h"
#include "analysis/remembered.h"

namespace lw {

Constraints nonNegativeForms(const Constraints& set) {
  return remembered(set, [&] {
    Names names = isl::namesOf(set);
    isl::BasicSet lean(isl_basic_set_remove_redundancies(
        isl_basic_set_detect_equalities(isl::toBasicSet(set, {}, names))));
    // One step of the elimination can outlast the quota, so its size is bounded beforehand.
    constexpr int kMostSurplus = 8;
    if (isl_basic_set_n_constraint(lean.get()) > std::ssize(names) + kMostSurplus) isl::overQuota();
    isl::BasicSet forms(isl_basic_set_coefficients(lean.release()));
    names.insert(names.begin(), kConstantTerm);
    return isl::toConstraints(std::move(forms), names);
  });
}

std::optional<IntegerPoint> leastPoint(Constraints set, const Names& unknowns) {
  for (const std::string& name : unknowns) set.push_back(Affine::of(name));
  return remembered(std::pair(set, unknowns), [&]() -> std::optional<IntegerPoint> {
    isl_basic_set* points = isl::toBasicSet(set, {}, unknowns);
    isl_basic_set* anywhere =
        isl_basic_set_universe(isl_space_params(isl_basic_set_get_space(points)));
    const isl::Owned<isl_point, isl_point_free> least(
        isl_set_sample_point(isl_basic_set_partial_lexmin(points, anywhere, nullptr)));
    if (isl::truth(isl_point_is_void(least.get()))) return std::nullopt;
    IntegerPoint point;
    for (size_t d = 0; d < unknowns.size(); ++d)
      point[unknowns[d]] =
          isl::toInteger(isl_point_get_coordinate_val(least.get(), isl_dim_set, d));
    return point;
  });
}

}  // namespace lw
