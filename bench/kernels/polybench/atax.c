// y = a' (a x).
// groups: polybench hyperf matrix-vector
#include "harness.h"

enum { M = SIZE(116, 390, 1900), N = SIZE(124, 410, 2100) };

static void kernel(int m, int n, double a[m][n], double x[n], double ax[m], double y[n]) {
#if defined(WITH_BLAS)
  blasApply(CblasNoTrans, m, n, 1, a[0], x, 0, ax);
  blasApply(CblasTrans, m, n, 1, a[0], ax, 0, y);
#elif defined(WITH_OPENMP)
  for (int j = 0; j < n; j++) y[j] = 0;
#pragma omp parallel for reduction(+ : y[ : n])
  for (int i = 0; i < m; i++) {
    ax[i] = 0;
    for (int j = 0; j < n; j++) ax[i] += a[i][j] * x[j];
    for (int j = 0; j < n; j++) y[j] += a[i][j] * ax[i];
  }
#else
#pragma scop
  for (int j = 0; j < n; j++) y[j] = 0;
  for (int i = 0; i < m; i++) {
    ax[i] = 0;
    for (int j = 0; j < n; j++) ax[i] += a[i][j] * x[j];
    for (int j = 0; j < n; j++) y[j] += a[i][j] * ax[i];
  }
#pragma endscop
#endif
}

int main(int argc, char** argv) {
  void *a = doubles(INPUT, M, N), *x = doubles(INPUT, 1, N);
  void *ax = doubles(RESULT, 1, M), *y = doubles(RESULT, 1, N);
  while (anotherCall()) kernel(M, N, a, x, ax, y);
  return report(argc, argv);
}
