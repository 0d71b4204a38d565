// d = beta d + alpha a b c, from left to right.
// groups: polybench hyperf product
#include "harness.h"

enum {
  M = SIZE(40, 180, 800),
  P = SIZE(70, 210, 1100),
  Q = SIZE(50, 190, 900),
  N = SIZE(80, 220, 1200),
};

static void kernel(int m, int p, int q, int n, double alpha, double beta, double a[m][p],
                   double b[p][q], double c[q][n], double ab[m][q], double d[m][n]) {
#if defined(WITH_BLAS)
  blasProduct(m, q, p, alpha, a[0], b[0], 0, ab[0]);
  blasProduct(m, n, q, 1, ab[0], c[0], beta, d[0]);
#elif defined(WITH_OPENMP)
#pragma omp parallel for
  for (int i = 0; i < m; i++)
    for (int j = 0; j < q; j++) {
      ab[i][j] = 0;
      for (int k = 0; k < p; k++) ab[i][j] += alpha * a[i][k] * b[k][j];
    }
#pragma omp parallel for
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      d[i][j] *= beta;
      for (int k = 0; k < q; k++) d[i][j] += ab[i][k] * c[k][j];
    }
#else
#pragma scop
  for (int i = 0; i < m; i++)
    for (int j = 0; j < q; j++) {
      ab[i][j] = 0;
      for (int k = 0; k < p; k++) ab[i][j] += alpha * a[i][k] * b[k][j];
    }
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      d[i][j] *= beta;
      for (int k = 0; k < q; k++) d[i][j] += ab[i][k] * c[k][j];
    }
#pragma endscop
#endif
}

int main(int argc, char** argv) {
  void *a = doubles(INPUT, M, P), *b = doubles(INPUT, P, Q), *c = doubles(INPUT, Q, N);
  void *ab = doubles(RESULT, M, Q), *d = doubles(RESULT, M, N);
  noteFlops(2.0 * M * Q * (P + N));
  while (anotherCall()) kernel(M, P, Q, N, 1.25, 0.75, a, b, c, ab, d);
  return report(argc, argv);
}
