#pragma once

#include <string>

#include "frontend/clang/parse.h"

namespace lw {

/// The region of a loop, or of a block, over the parameters that the tests share.
inline Region regionOf(const std::string& loops) {
  return parseRegions(
             "double s;\n"
             "void f(int n, int m, int p, double alpha, double A[n][n], double B[n][n],\n"
             "       double C[n][n], double *x, double *y, double *t, double *flat) {\n"
             "#pragma loopwright\n" +
             loops + "\n}\n")
      .at(0);
}

}  // namespace lw
