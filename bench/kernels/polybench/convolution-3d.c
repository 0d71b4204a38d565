// Filters the interior of a volume with 15 constant weights: a point, its faces and its corners.
// groups: hyperf
// tolerance: 1e-4
#include "harness.h"

enum { N = SIZE(40, 96, 256) };

static void kernel(int n, float x[n][n][n], float y[n][n][n]) {
#if defined(WITH_OPENMP)
#pragma omp parallel for
  for (int i = 1; i < n - 1; i++)
    for (int j = 1; j < n - 1; j++)
      for (int k = 1; k < n - 1; k++)
        y[i][j][k] = 0.97F * x[i][j][k] - 0.23F * x[i - 1][j][k] + 0.37F * x[i + 1][j][k] -
                     0.41F * x[i][j - 1][k] + 0.53F * x[i][j + 1][k] - 0.61F * x[i][j][k - 1] +
                     0.29F * x[i][j][k + 1] + 0.11F * x[i - 1][j - 1][k - 1] -
                     0.13F * x[i - 1][j - 1][k + 1] + 0.17F * x[i - 1][j + 1][k - 1] -
                     0.19F * x[i - 1][j + 1][k + 1] + 0.07F * x[i + 1][j - 1][k - 1] -
                     0.05F * x[i + 1][j - 1][k + 1] + 0.03F * x[i + 1][j + 1][k - 1] -
                     0.31F * x[i + 1][j + 1][k + 1];
#else
#pragma scop
  for (int i = 1; i < n - 1; i++)
    for (int j = 1; j < n - 1; j++)
      for (int k = 1; k < n - 1; k++)
        y[i][j][k] = 0.97F * x[i][j][k] - 0.23F * x[i - 1][j][k] + 0.37F * x[i + 1][j][k] -
                     0.41F * x[i][j - 1][k] + 0.53F * x[i][j + 1][k] - 0.61F * x[i][j][k - 1] +
                     0.29F * x[i][j][k + 1] + 0.11F * x[i - 1][j - 1][k - 1] -
                     0.13F * x[i - 1][j - 1][k + 1] + 0.17F * x[i - 1][j + 1][k - 1] -
                     0.19F * x[i - 1][j + 1][k + 1] + 0.07F * x[i + 1][j - 1][k - 1] -
                     0.05F * x[i + 1][j - 1][k + 1] + 0.03F * x[i + 1][j + 1][k - 1] -
                     0.31F * x[i + 1][j + 1][k + 1];
#pragma endscop
#endif
}

int main(int argc, char** argv) {
  void *x = floats(INPUT, N * N, N), *y = floats(RESULT, N * N, N);
  while (anotherCall()) kernel(N, x, y);
  return report(argc, argv);
}
