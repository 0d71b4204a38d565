#pragma once

#include <vector>

#include "analysis/polynomial.h"

namespace lw {

/// A subscript as it was written, linear in its iterators.
struct FlatSubscript {
  Polynomial value;
  Names iterators;
};

/// Finds the dimensions folded into one subscript of an array, from all its uses: `i * ld + j` has
/// the strides {ld, 1}. Largest first. Any strides give a right address; the survey tests that
/// different subscripts give different ones.
std::vector<Polynomial> findStrides(const std::vector<FlatSubscript>& uses);

/// The subscripts, one a stride, of one of those uses. Iterators have constant coefficients.
std::vector<Polynomial> delinearise(const FlatSubscript& use,
                                    const std::vector<Polynomial>& strides);

}  // namespace lw
