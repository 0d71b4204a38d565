// u += a x and v += a' y.
// groups: polybench hyperf matrix-vector
#include "harness.h"

enum { N = SIZE(120, 400, 2000) };

static void kernel(int n, double a[n][n], double x[n], double y[n], double u[n], double v[n]) {
#if defined(WITH_BLAS)
  blasApply(CblasNoTrans, n, n, 1, a[0], x, 1, u);
  blasApply(CblasTrans, n, n, 1, a[0], y, 1, v);
#elif defined(WITH_OPENMP)
#pragma omp parallel for
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) u[i] += a[i][j] * x[j];
#pragma omp parallel for
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) v[i] += a[j][i] * y[j];
#else
#pragma scop
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) u[i] += a[i][j] * x[j];
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) v[i] += a[j][i] * y[j];
#pragma endscop
#endif
}

int main(int argc, char** argv) {
  void *a = doubles(INPUT, N, N), *x = doubles(INPUT, 1, N), *y = doubles(INPUT, 1, N);
  void *u = doubles(RESULT, 1, N), *v = doubles(RESULT, 1, N);
  while (anotherCall()) kernel(N, a, x, y, u, v);
  return report(argc, argv);
}
