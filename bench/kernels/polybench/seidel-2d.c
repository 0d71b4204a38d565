// Replaces each point of a square by the mean of nine, in place.
// groups: polybench
#include "harness.h"

enum { STEPS = SIZE(40, 100, 500), N = SIZE(120, 400, 2000) };

static void kernel(int steps, int n, double u[n][n]) {
#pragma scop
  for (int t = 0; t < steps; t++)
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++)
        u[i][j] = (u[i - 1][j - 1] + u[i - 1][j] + u[i - 1][j + 1] + u[i][j - 1] + u[i][j] +
                   u[i][j + 1] + u[i + 1][j - 1] + u[i + 1][j] + u[i + 1][j + 1]) /
                  9;
#pragma endscop
}

int main(int argc, char** argv) {
  void* u = doubles(RESULT, N, N);
  while (anotherCall()) kernel(STEPS, N, u);
  return report(argc, argv);
}
