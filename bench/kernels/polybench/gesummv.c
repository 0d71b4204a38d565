// y = alpha a x + beta b x.
// groups: polybench hyperf matrix-vector
#include "harness.h"

enum { N = SIZE(90, 250, 1300) };

static void kernel(int n, double alpha, double beta, double a[n][n], double b[n][n], double x[n],
                   double ax[n], double bx[n], double y[n]) {
#if defined(WITH_BLAS)
  (void)ax, (void)bx;
  blasApply(CblasNoTrans, n, n, alpha, a[0], x, 0, y);
  blasApply(CblasNoTrans, n, n, beta, b[0], x, 1, y);
#elif defined(WITH_OPENMP)
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    ax[i] = 0;
    bx[i] = 0;
    for (int j = 0; j < n; j++) {
      ax[i] += a[i][j] * x[j];
      bx[i] += b[i][j] * x[j];
    }
    y[i] = alpha * ax[i] + beta * bx[i];
  }
#else
#pragma scop
  for (int i = 0; i < n; i++) {
    ax[i] = 0;
    bx[i] = 0;
    for (int j = 0; j < n; j++) {
      ax[i] += a[i][j] * x[j];
      bx[i] += b[i][j] * x[j];
    }
    y[i] = alpha * ax[i] + beta * bx[i];
  }
#pragma endscop
#endif
}

int main(int argc, char** argv) {
  void *a = doubles(INPUT, N, N), *b = doubles(INPUT, N, N), *x = doubles(INPUT, 1, N);
  void *ax = doubles(SCRATCH, 1, N), *bx = doubles(SCRATCH, 1, N), *y = doubles(RESULT, 1, N);
  while (anotherCall()) kernel(N, 1.25, 0.75, a, b, x, ax, bx, y);
  return report(argc, argv);
}
