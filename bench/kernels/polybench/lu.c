// Overwrites a with l and u, where a = l u and l has ones on its diagonal: Doolittle's method.
// groups: polybench
#include "harness.h"

enum { N = SIZE(120, 400, 2000) };

static void kernel(int n, double a[n][n]) {
#pragma scop
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < i; j++) {
      for (int k = 0; k < j; k++) a[i][j] -= a[i][k] * a[k][j];
      a[i][j] /= a[j][j];
    }
    for (int j = i; j < n; j++)
      for (int k = 0; k < i; k++) a[i][j] -= a[i][k] * a[k][j];
  }
#pragma endscop
}

int main(int argc, char** argv) {
  double(*a)[N] = doubles(RESULT, N, N);
  for (int i = 0; i < N; i++) a[i][i] += N + 1;
  noteFlops(2.0 / 3 * N * N * N);
  while (anotherCall()) kernel(N, a);
  return report(argc, argv);
}
