// Heat flow by Peaceman and Rachford's alternating directions, with the border held fixed.
// groups: polybench
#include "harness.h"

enum { STEPS = SIZE(40, 100, 500), N = SIZE(60, 200, 1000) };

// Each half step solves a tridiagonal system for each line by Thomas's method: a sweep that finds
// x[k] = slope[k] x[k + 1] + offset[k], and a sweep back. r is dt / (2 dx dx).
static void kernel(int steps, int n, double r, double slope[n][n], double offset[n][n],
                   double half[n][n], double u[n][n]) {
  const double diagonal = 1 + 2 * r, kept = 1 - 2 * r;
#pragma scop
  for (int t = 0; t < steps; t++) {
    for (int j = 1; j < n - 1; j++) {
      slope[j][0] = 0;
      offset[j][0] = half[0][j];
      for (int i = 1; i < n - 1; i++) {
        slope[j][i] = r / (diagonal - r * slope[j][i - 1]);
        offset[j][i] = (kept * u[i][j] + r * (u[i][j - 1] + u[i][j + 1] + offset[j][i - 1])) /
                       (diagonal - r * slope[j][i - 1]);
      }
      for (int i = n - 2; i >= 1; i--) half[i][j] = slope[j][i] * half[i + 1][j] + offset[j][i];
    }
    for (int i = 1; i < n - 1; i++) {
      slope[i][0] = 0;
      offset[i][0] = u[i][0];
      for (int j = 1; j < n - 1; j++) {
        slope[i][j] = r / (diagonal - r * slope[i][j - 1]);
        offset[i][j] =
            (kept * half[i][j] + r * (half[i - 1][j] + half[i + 1][j] + offset[i][j - 1])) /
            (diagonal - r * slope[i][j - 1]);
      }
      for (int j = n - 2; j >= 1; j--) u[i][j] = slope[i][j] * u[i][j + 1] + offset[i][j];
    }
  }
#pragma endscop
}

int main(int argc, char** argv) {
  void *slope = doubles(SCRATCH, N, N), *offset = doubles(SCRATCH, N, N);
  void *half = doubles(RESULT, N, N), *u = doubles(RESULT, N, N);
  memcpy(half, u, sizeof(double[N][N]));
  while (anotherCall()) kernel(STEPS, N, 0.3, slope, offset, half, u);
  return report(argc, argv);
}
