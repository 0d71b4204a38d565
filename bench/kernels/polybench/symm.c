// c = beta c + alpha s b, where s is symmetric and only its lower triangle is stored.
// groups: polybench product
#include "harness.h"

enum { M = SIZE(60, 200, 1000), N = SIZE(80, 240, 1200) };

static void kernel(int m, int n, double alpha, double beta, double s[m][m], double b[m][n],
                   double c[m][n]) {
#if defined(WITH_BLAS)
  cblas_dsymm(CblasRowMajor, CblasLeft, CblasLower, m, n, alpha, s[0], m, b[0], n, beta, c[0], n);
#else
#pragma scop
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      c[i][j] *= beta;
      for (int k = 0; k <= i; k++) c[i][j] += alpha * s[i][k] * b[k][j];
      for (int k = i + 1; k < m; k++) c[i][j] += alpha * s[k][i] * b[k][j];
    }
#pragma endscop
#endif
}

int main(int argc, char** argv) {
  void *s = doubles(INPUT, M, M), *b = doubles(INPUT, M, N), *c = doubles(RESULT, M, N);
  noteFlops(2.0 * M * M * N);
  while (anotherCall()) kernel(M, N, 1.25, 0.75, s, b, c);
  return report(argc, argv);
}
