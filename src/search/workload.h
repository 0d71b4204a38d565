#pragma once

#include "measure/capture.h"

namespace lw {

/// What places a call on a roofline.
struct Workload {
  /// Arithmetic on data, subscripts aside. A call of a maths function counts as one operation.
  double operations = 0;
  /// Each byte that the call reaches, and once more each that it writes.
  double bytes = 0;
  int elementBytes = 8;  ///< Of the values on which most of the operations are done.
};

/// About how many statement instances a call runs. Parameters that have no size count as large.
double workAt(const Model& model, const Sizes& sizes);

/// Exact for boxes, close for other affine domains, and a guess where data ends a loop.
Workload workloadOf(const Model& model, const Capture& capture);

}  // namespace lw
