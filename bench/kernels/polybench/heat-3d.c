// Explicit steps of the heat equation in a cube, from u to v and back.
// groups: polybench
#include "harness.h"

enum { STEPS = SIZE(40, 100, 500), N = SIZE(20, 40, 120) };

static void kernel(int steps, int n, double u[n][n][n], double v[n][n][n]) {
#pragma scop
  for (int t = 0; t < steps; t++) {
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++)
        for (int k = 1; k < n - 1; k++)
          v[i][j][k] = u[i][j][k] +
                       0.1 * (u[i - 1][j][k] + u[i + 1][j][k] + u[i][j - 1][k] + u[i][j + 1][k] +
                              u[i][j][k - 1] + u[i][j][k + 1] - 6 * u[i][j][k]);
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++)
        for (int k = 1; k < n - 1; k++)
          u[i][j][k] = v[i][j][k] +
                       0.1 * (v[i - 1][j][k] + v[i + 1][j][k] + v[i][j - 1][k] + v[i][j + 1][k] +
                              v[i][j][k - 1] + v[i][j][k + 1] - 6 * v[i][j][k]);
  }
#pragma endscop
}

int main(int argc, char** argv) {
  void *u = doubles(RESULT, N * N, N), *v = doubles(RESULT, N * N, N);
  while (anotherCall()) kernel(STEPS, N, u, v);
  return report(argc, argv);
}
