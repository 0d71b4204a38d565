// The sample covariance of the columns of x, which are centred in place.
// groups: polybench
#include "harness.h"

enum { M = SIZE(100, 260, 1400), N = SIZE(80, 240, 1200) };

static void kernel(int m, int n, double x[m][n], double centre[n], double c[n][n]) {
  const double samples = m;
#pragma scop
  for (int j = 0; j < n; j++) {
    centre[j] = 0;
    for (int k = 0; k < m; k++) centre[j] += x[k][j];
    centre[j] /= samples;
  }
  for (int k = 0; k < m; k++)
    for (int j = 0; j < n; j++) x[k][j] -= centre[j];
  for (int i = 0; i < n; i++)
    for (int j = 0; j <= i; j++) {
      c[i][j] = 0;
      for (int k = 0; k < m; k++) c[i][j] += x[k][i] * x[k][j];
      c[i][j] /= samples - 1;
      c[j][i] = c[i][j];
    }
#pragma endscop
}

int main(int argc, char** argv) {
  void *x = doubles(RESULT, M, N), *centre = doubles(RESULT, 1, N), *c = doubles(RESULT, N, N);
  noteFlops(1.0 * M * N * (N + 1));
  while (anotherCall()) kernel(M, N, x, centre, c);
  return report(argc, argv);
}
