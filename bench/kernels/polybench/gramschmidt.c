// a = q r by the modified Gram-Schmidt method, which overwrites a.
// groups: polybench
// There are more rows than columns, or the last columns of q would be rounding errors alone.
#include "harness.h"

enum { M = SIZE(80, 240, 1200), N = SIZE(60, 200, 1000) };

static void kernel(int m, int n, double a[m][n], double q[m][n], double r[n][n]) {
  double squares;
#pragma scop
  for (int k = 0; k < n; k++) {
    squares = 0;
    for (int i = 0; i < m; i++) squares += a[i][k] * a[i][k];
    r[k][k] = sqrt(squares);
    for (int i = 0; i < m; i++) q[i][k] = a[i][k] / r[k][k];
    for (int j = k + 1; j < n; j++) {
      r[k][j] = 0;
      for (int i = 0; i < m; i++) r[k][j] += q[i][k] * a[i][j];
      for (int i = 0; i < m; i++) a[i][j] -= r[k][j] * q[i][k];
    }
  }
#pragma endscop
}

int main(int argc, char** argv) {
  void *a = doubles(RESULT, M, N), *q = doubles(RESULT, M, N), *r = doubles(RESULT, N, N);
  noteFlops(2.0 * M * N * N);
  while (anotherCall()) kernel(M, N, a, q, r);
  return report(argc, argv);
}
