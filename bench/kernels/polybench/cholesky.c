// Overwrites the lower triangle of a with l, where a = l l', row by row.
// groups: polybench
#include "harness.h"

enum { N = SIZE(120, 400, 2000) };

static void kernel(int n, double a[n][n]) {
#pragma scop
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < i; j++) {
      for (int k = 0; k < j; k++) a[i][j] -= a[i][k] * a[j][k];
      a[i][j] /= a[j][j];
    }
    for (int k = 0; k < i; k++) a[i][i] -= a[i][k] * a[i][k];
    a[i][i] = sqrt(a[i][i]);
  }
#pragma endscop
}

int main(int argc, char** argv) {
  void* a = dominantMatrix(RESULT, N);
  noteFlops(1.0 / 3 * N * N * N);
  while (anotherCall()) kernel(N, a);
  return report(argc, argv);
}
