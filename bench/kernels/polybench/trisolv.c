// Solves l x = b by forward substitution, where l is lower triangular.
// groups: polybench
#include "harness.h"

enum { N = SIZE(120, 400, 2000) };

static void kernel(int n, double l[n][n], double b[n], double x[n]) {
#if defined(WITH_BLAS)
  cblas_dcopy(n, b, 1, x, 1);
  cblas_dtrsv(CblasRowMajor, CblasLower, CblasNoTrans, CblasNonUnit, n, l[0], n, x, 1);
#else
#pragma scop
  for (int i = 0; i < n; i++) {
    x[i] = b[i];
    for (int j = 0; j < i; j++) x[i] -= l[i][j] * x[j];
    x[i] /= l[i][i];
  }
#pragma endscop
#endif
}

int main(int argc, char** argv) {
  void *l = dominantMatrix(INPUT, N), *b = doubles(INPUT, 1, N), *x = doubles(RESULT, 1, N);
  while (anotherCall()) kernel(N, l, b, x);
  return report(argc, argv);
}
