// Filters the interior of an image with 3 x 3 constant weights.
// groups: hyperf
// tolerance: 1e-4
#include "harness.h"

enum { N = SIZE(256, 1024, 4096) };

static void kernel(int n, float x[n][n], float y[n][n]) {
#if defined(WITH_OPENMP)
#pragma omp parallel for
  for (int i = 1; i < n - 1; i++)
    for (int j = 1; j < n - 1; j++)
      y[i][j] = 0.11F * x[i - 1][j - 1] - 0.23F * x[i - 1][j] + 0.37F * x[i - 1][j + 1] -
                0.41F * x[i][j - 1] + 0.97F * x[i][j] + 0.53F * x[i][j + 1] +
                0.29F * x[i + 1][j - 1] - 0.61F * x[i + 1][j] + 0.17F * x[i + 1][j + 1];
#else
#pragma scop
  for (int i = 1; i < n - 1; i++)
    for (int j = 1; j < n - 1; j++)
      y[i][j] = 0.11F * x[i - 1][j - 1] - 0.23F * x[i - 1][j] + 0.37F * x[i - 1][j + 1] -
                0.41F * x[i][j - 1] + 0.97F * x[i][j] + 0.53F * x[i][j + 1] +
                0.29F * x[i + 1][j - 1] - 0.61F * x[i + 1][j] + 0.17F * x[i + 1][j + 1];
#pragma endscop
#endif
}

int main(int argc, char** argv) {
  void *x = floats(INPUT, N, N), *y = floats(RESULT, N, N);
  while (anotherCall()) kernel(N, x, y);
  return report(argc, argv);
}
