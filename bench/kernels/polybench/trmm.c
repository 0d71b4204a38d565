// b = alpha l' b in place, where l is lower triangular with ones on its diagonal.
// groups: polybench product
#include "harness.h"

enum { M = SIZE(60, 200, 1000), N = SIZE(80, 240, 1200) };

static void kernel(int m, int n, double alpha, double l[m][m], double b[m][n]) {
#if defined(WITH_BLAS)
  cblas_dtrmm(CblasRowMajor, CblasLeft, CblasLower, CblasTrans, CblasUnit, m, n, alpha, l[0], m,
              b[0], n);
#else
#pragma scop
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      for (int k = i + 1; k < m; k++) b[i][j] += l[k][i] * b[k][j];
      b[i][j] *= alpha;
    }
#pragma endscop
#endif
}

int main(int argc, char** argv) {
  void *l = doubles(INPUT, M, M), *b = doubles(RESULT, M, N);
  noteFlops(1.0 * M * M * N);
  while (anotherCall()) kernel(M, N, 1.25, l, b);
  return report(argc, argv);
}
