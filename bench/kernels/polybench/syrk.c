// The lower triangle of c = beta c + alpha a a'.
// groups: polybench hyperf product
#include "harness.h"

enum { N = SIZE(80, 240, 1200), P = SIZE(60, 200, 1000) };

static void kernel(int n, int p, double alpha, double beta, double a[n][p], double c[n][n]) {
#if defined(WITH_BLAS)
  cblas_dsyrk(CblasRowMajor, CblasLower, CblasNoTrans, n, p, alpha, a[0], p, beta, c[0], n);
#elif defined(WITH_OPENMP)
#pragma omp parallel for schedule(dynamic)
  for (int i = 0; i < n; i++)
    for (int j = 0; j <= i; j++) {
      c[i][j] *= beta;
      for (int k = 0; k < p; k++) c[i][j] += alpha * a[i][k] * a[j][k];
    }
#else
#pragma scop
  for (int i = 0; i < n; i++)
    for (int j = 0; j <= i; j++) {
      c[i][j] *= beta;
      for (int k = 0; k < p; k++) c[i][j] += alpha * a[i][k] * a[j][k];
    }
#pragma endscop
#endif
}

int main(int argc, char** argv) {
  void *a = doubles(INPUT, N, P), *c = doubles(RESULT, N, N);
  noteFlops(1.0 * N * (N + 1) * P);
  while (anotherCall()) kernel(N, P, 1.25, 0.75, a, c);
  return report(argc, argv);
}
