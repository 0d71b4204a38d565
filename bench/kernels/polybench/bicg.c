// The two products of a step of biconjugate gradients: ax = a x and ya = a' y.
// groups: polybench hyperf matrix-vector
#include "harness.h"

enum { M = SIZE(124, 410, 2100), N = SIZE(116, 390, 1900) };

static void kernel(int m, int n, double a[m][n], double x[n], double y[m], double ax[m],
                   double ya[n]) {
#if defined(WITH_BLAS)
  blasApply(CblasNoTrans, m, n, 1, a[0], x, 0, ax);
  blasApply(CblasTrans, m, n, 1, a[0], y, 0, ya);
#elif defined(WITH_OPENMP)
  for (int j = 0; j < n; j++) ya[j] = 0;
#pragma omp parallel for reduction(+ : ya[ : n])
  for (int i = 0; i < m; i++) {
    ax[i] = 0;
    for (int j = 0; j < n; j++) {
      ax[i] += a[i][j] * x[j];
      ya[j] += y[i] * a[i][j];
    }
  }
#else
#pragma scop
  for (int j = 0; j < n; j++) ya[j] = 0;
  for (int i = 0; i < m; i++) {
    ax[i] = 0;
    for (int j = 0; j < n; j++) {
      ax[i] += a[i][j] * x[j];
      ya[j] += y[i] * a[i][j];
    }
  }
#pragma endscop
#endif
}

int main(int argc, char** argv) {
  void *a = doubles(INPUT, M, N), *x = doubles(INPUT, 1, N), *y = doubles(INPUT, 1, M);
  void *ax = doubles(RESULT, 1, M), *ya = doubles(RESULT, 1, N);
  while (anotherCall()) kernel(M, N, a, x, y, ax, ya);
  return report(argc, argv);
}
