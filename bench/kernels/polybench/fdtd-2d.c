// Maxwell's equations in a plane on Yee's grid, with a source along the first row.
// groups: polybench
#include "harness.h"

enum { STEPS = SIZE(40, 100, 500), M = SIZE(60, 200, 1000), N = SIZE(80, 240, 1200) };

static void kernel(int steps, int m, int n, double source[steps], double ex[m][n], double ey[m][n],
                   double hz[m][n]) {
#pragma scop
  for (int t = 0; t < steps; t++) {
    for (int j = 0; j < n; j++) ey[0][j] = source[t];
    for (int i = 1; i < m; i++)
      for (int j = 0; j < n; j++) ey[i][j] -= 0.6 * (hz[i][j] - hz[i - 1][j]);
    for (int i = 0; i < m; i++)
      for (int j = 1; j < n; j++) ex[i][j] += 0.6 * (hz[i][j] - hz[i][j - 1]);
    for (int i = 0; i < m - 1; i++)
      for (int j = 0; j < n - 1; j++)
        hz[i][j] += 0.6 * ((ex[i][j + 1] - ex[i][j]) - (ey[i + 1][j] - ey[i][j]));
  }
#pragma endscop
}

int main(int argc, char** argv) {
  void* source = doubles(INPUT, 1, STEPS);
  void *ex = doubles(RESULT, M, N), *ey = doubles(RESULT, M, N), *hz = doubles(RESULT, M, N);
  while (anotherCall()) kernel(STEPS, M, N, source, ex, ey, hz);
  return report(argc, argv);
}
