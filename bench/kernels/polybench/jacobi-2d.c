// Replaces each point of a square by the mean of five, from u to v and back.
// groups: polybench
#include "harness.h"

enum { STEPS = SIZE(40, 100, 500), N = SIZE(90, 250, 1300) };

static void kernel(int steps, int n, double u[n][n], double v[n][n]) {
#pragma scop
  for (int t = 0; t < steps; t++) {
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++)
        v[i][j] = (u[i - 1][j] + u[i][j - 1] + u[i][j] + u[i][j + 1] + u[i + 1][j]) * 0.2;
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++)
        u[i][j] = (v[i - 1][j] + v[i][j - 1] + v[i][j] + v[i][j + 1] + v[i + 1][j]) * 0.2;
  }
#pragma endscop
}

int main(int argc, char** argv) {
  void *u = doubles(RESULT, N, N), *v = doubles(RESULT, N, N);
  while (anotherCall()) kernel(STEPS, N, u, v);
  return report(argc, argv);
}
