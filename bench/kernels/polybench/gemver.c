// a += p q' + r s', then x += beta a' y + z, then w += alpha a x.
// groups: polybench hyperf matrix-vector
// passes: 2
#include "harness.h"

enum { N = SIZE(120, 400, 2000) };

static void kernel(int n, double alpha, double beta, double p[n], double q[n], double r[n],
                   double s[n], double y[n], double z[n], double a[n][n], double x[n],
                   double w[n]) {
#if defined(WITH_BLAS)
  cblas_dger(CblasRowMajor, n, n, 1, p, 1, q, 1, a[0], n);
  cblas_dger(CblasRowMajor, n, n, 1, r, 1, s, 1, a[0], n);
  blasApply(CblasTrans, n, n, beta, a[0], y, 1, x);
  cblas_daxpy(n, 1, z, 1, x, 1);
  blasApply(CblasNoTrans, n, n, alpha, a[0], x, 1, w);
#elif defined(WITH_OPENMP)
#pragma omp parallel for
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) a[i][j] += p[i] * q[j] + r[i] * s[j];
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < n; j++) x[i] += beta * a[j][i] * y[j];
    x[i] += z[i];
  }
#pragma omp parallel for
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) w[i] += alpha * a[i][j] * x[j];
#else
#pragma scop
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) a[i][j] += p[i] * q[j] + r[i] * s[j];
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < n; j++) x[i] += beta * a[j][i] * y[j];
    x[i] += z[i];
  }
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) w[i] += alpha * a[i][j] * x[j];
#pragma endscop
#endif
}

int main(int argc, char** argv) {
  void *p = doubles(INPUT, 1, N), *q = doubles(INPUT, 1, N), *r = doubles(INPUT, 1, N);
  void *s = doubles(INPUT, 1, N), *y = doubles(INPUT, 1, N), *z = doubles(INPUT, 1, N);
  void *a = doubles(RESULT, N, N), *x = doubles(RESULT, 1, N), *w = doubles(RESULT, 1, N);
  while (anotherCall()) kernel(N, 1.25, 0.75, p, q, r, s, y, z, a, x, w);
  return report(argc, argv);
}
