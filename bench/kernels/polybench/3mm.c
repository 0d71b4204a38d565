// abcd = (a b) (c d).
// groups: polybench hyperf product
#include "harness.h"

enum {
  M = SIZE(40, 180, 800),
  P = SIZE(60, 200, 1000),
  Q = SIZE(50, 190, 900),
  R = SIZE(80, 220, 1200),
  N = SIZE(70, 210, 1100),
};

static void kernel(int m, int p, int q, int r, int n, double a[m][p], double b[p][q],
                   double c[q][r], double d[r][n], double ab[m][q], double cd[q][n],
                   double abcd[m][n]) {
#if defined(WITH_BLAS)
  blasProduct(m, q, p, 1, a[0], b[0], 0, ab[0]);
  blasProduct(q, n, r, 1, c[0], d[0], 0, cd[0]);
  blasProduct(m, n, q, 1, ab[0], cd[0], 0, abcd[0]);
#elif defined(WITH_OPENMP)
#pragma omp parallel for
  for (int i = 0; i < m; i++)
    for (int j = 0; j < q; j++) {
      ab[i][j] = 0;
      for (int k = 0; k < p; k++) ab[i][j] += a[i][k] * b[k][j];
    }
#pragma omp parallel for
  for (int i = 0; i < q; i++)
    for (int j = 0; j < n; j++) {
      cd[i][j] = 0;
      for (int k = 0; k < r; k++) cd[i][j] += c[i][k] * d[k][j];
    }
#pragma omp parallel for
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      abcd[i][j] = 0;
      for (int k = 0; k < q; k++) abcd[i][j] += ab[i][k] * cd[k][j];
    }
#else
#pragma scop
  for (int i = 0; i < m; i++)
    for (int j = 0; j < q; j++) {
      ab[i][j] = 0;
      for (int k = 0; k < p; k++) ab[i][j] += a[i][k] * b[k][j];
    }
  for (int i = 0; i < q; i++)
    for (int j = 0; j < n; j++) {
      cd[i][j] = 0;
      for (int k = 0; k < r; k++) cd[i][j] += c[i][k] * d[k][j];
    }
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      abcd[i][j] = 0;
      for (int k = 0; k < q; k++) abcd[i][j] += ab[i][k] * cd[k][j];
    }
#pragma endscop
#endif
}

int main(int argc, char** argv) {
  void *a = doubles(INPUT, M, P), *b = doubles(INPUT, P, Q);
  void *c = doubles(INPUT, Q, R), *d = doubles(INPUT, R, N);
  void *ab = doubles(RESULT, M, Q), *cd = doubles(RESULT, Q, N), *abcd = doubles(RESULT, M, N);
  noteFlops(2.0 * Q * (M * P + N * R + M * N));
  while (anotherCall()) kernel(M, P, Q, R, N, a, b, c, d, ab, cd, abcd);
  return report(argc, argv);
}
